---
_card_drivers_own: "{{ bundle_contents.drivers[inventory_hostname] }}"
_card_drivers_nvidia:
  version: "{{ _card_drivers_own.version }}"
  wanted: "{{ _card_drivers_own.packages }}"
  index: "{{ _card_drivers_own.index }}"
  fabric_manager: "{{ preflight_host.nvswitches > 0 }}"
_card_drivers_ascend:
  versions: "{{ _card_drivers_own.versions }}"
  installers: "{{ _card_drivers_own.installers }}"
  packages: "{{ _card_drivers_own.packages }}"
  index: "{{ _card_drivers_own.index }}"
  rebooted: "{{ _card_drivers_rebooted | default(false) }}"
_card_drivers_reboot: "{{ _card_drivers_installed.reboot_required | default(false) }}"
_card_drivers_code: "{{ lookup('aictl.cluster.host_code', 'cards') }}"
_card_drivers_unit:
  - path: /usr/local/lib/systemd/system/aictl-cards.service
    content: "{{ lookup('aictl.cluster.template', 'aictl-cards.service.j2') }}"
