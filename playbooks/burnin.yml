---
# Runs an all-reduce over each host's cards, once its jobs have ended: -e aictl_hosts=gpu03
- name: Check that it is safe
  ansible.builtin.import_playbook: steps/begin.yml
  vars: {preflight_operation: burnin}

- name: Test the cards
  hosts: "{{ query('aictl.cluster.planned', 'targets') }}"
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Test the cards
      ansible.builtin.import_role: {name: aictl.cluster.device_plugins, tasks_from: burnin.yml}

- name: Finish
  ansible.builtin.import_playbook: steps/finish.yml
