---
- name: Check the inventory
  ansible.builtin.import_playbook: require_site.yml

- name: Read the state of every host
  hosts: aictl_servers
  gather_facts: false
  tasks:
    - name: Ask the host
      aictl.cluster.host_health_info:
        address: "{{ aictl_health_checks.address }}"
        vip: "{{ aictl_health_checks.vip }}"
        units: "{{ aictl_health_checks.units }}"
        mounts: "{{ aictl_health_checks.mounts }}"
