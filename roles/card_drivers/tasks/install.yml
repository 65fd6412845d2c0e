---
- name: Install the driver
  aictl.cluster.card_driver:
    nvidia: "{{ _card_drivers_nvidia if aictl_cards.vendor == 'nvidia' else omit }}"
    ascend: "{{ _card_drivers_ascend if aictl_cards.vendor == 'ascend' else omit }}"
    mirrors: "{{ aictl_mirrors }}"
    manager: "{{ aictl_systems[preflight_host.system].manager }}"
    in_use: "{{ card_drivers_in_use }}"
  when: aictl_cards.vendor in ['nvidia', 'ascend']
  register: _card_drivers_installed
