---
- name: Wait for the disk tools
  ansible.builtin.include_role: {name: aictl.cluster.host_base, tasks_from: packages.yml}

- name: Set up the local disks
  ansible.builtin.include_role: {name: aictl.cluster.storage, tasks_from: disks.yml}
