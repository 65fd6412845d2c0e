---
# Gives every host with `links`, or aictl_hosts, its bonds, VLANs and addresses, one host at a time.
- name: Check that it is safe
  ansible.builtin.import_playbook: steps/begin.yml
  vars: {preflight_operation: network, aictl_scope: aictl_servers}

- name: Change each host's network
  hosts: "{{ query('aictl.cluster.planned', 'wired') }}"
  serial: 1
  gather_facts: false
  any_errors_fatal: true
  vars:
    preflight_operation: network
    maintenance_reason: network
    maintenance_fresh: "{{ _host_network_compared.differs }}"
  tasks:
    - name: Change the network
      ansible.builtin.import_role: {name: aictl.cluster.host_network, tasks_from: change.yml}

- name: Finish
  ansible.builtin.import_playbook: steps/finish.yml
