---
- name: Guard one host's ports
  hosts: gpu02
  gather_facts: false
  tasks:
    - name: Guard the ports
      ansible.builtin.import_role: {name: aictl.cluster.host_guards, tasks_from: ports.yml}
