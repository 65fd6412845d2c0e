---
- name: Reboot
  ansible.builtin.import_role: {name: aictl.cluster.maintenance, tasks_from: reboot.yml}

- name: Read the driver back
  ansible.builtin.import_tasks: install.yml
  vars: {_card_drivers_rebooted: true}

# Ascend's firmware can be flashed only under a running driver, and starts at the boot after that.
- name: Reboot once more
  when: aictl_cards.vendor == 'ascend' and _card_drivers_reboot
  block:
    - name: Reboot for the firmware
      ansible.builtin.import_role: {name: aictl.cluster.maintenance, tasks_from: reboot.yml}

    - name: Read the firmware back
      ansible.builtin.import_tasks: install.yml
      vars: {_card_drivers_rebooted: true}
