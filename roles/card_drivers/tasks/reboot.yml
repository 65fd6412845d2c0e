---
- name: Reboot
  ansible.builtin.import_role: {name: aictl.cluster.maintenance, tasks_from: reboot.yml}

- name: Read the driver back
  ansible.builtin.import_tasks: install.yml
  vars: {_card_drivers_rebooted: true}
