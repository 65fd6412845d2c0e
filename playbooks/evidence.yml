---
# The logs of `aictl doctor --bundle`, before that has taken the secrets out.
- name: Check the inventory
  ansible.builtin.import_playbook: require_site.yml

- name: Gather the logs
  hosts: aictl_servers
  gather_facts: false
  tasks:
    - name: Ask the host
      aictl.cluster.host_log_info:
        address: "{{ aictl_address }}"
