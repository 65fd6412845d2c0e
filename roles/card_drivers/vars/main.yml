---
_card_drivers_own: "{{ bundle_contents.drivers[inventory_hostname] }}"
_card_drivers_manager: "{{ aictl_systems[preflight_host.system].manager }}"
_card_drivers_reboot: >-
  {{ _card_drivers_nvidia.reboot_required | default(false) or _card_drivers_ascend.reboot_required | default(false) }}
_card_drivers_code: "{{ lookup('aictl.cluster.host_code', 'cards') }}"
_card_drivers_unit:
  - path: /usr/local/lib/systemd/system/aictl-cards.service
    content: "{{ lookup('aictl.cluster.template', 'aictl-cards.service.j2') }}"
