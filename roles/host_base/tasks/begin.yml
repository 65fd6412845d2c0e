---
- name: Start installing packages
  ansible.builtin.import_tasks: packages.yml
  vars: {_host_base_wait: false}
  when: not ansible_check_mode
