---
# Moves all of the cluster's Secrets to a new key. Nothing restarts.
- name: Check that it is safe
  ansible.builtin.import_playbook: steps/begin.yml
  vars: {preflight_operation: rotate}

- name: Rotate the key
  hosts: "{{ query('aictl.cluster.planned', 'control') }}"
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Encrypt the Secrets
      ansible.builtin.import_role: {name: aictl.cluster.kubeadm, tasks_from: encrypt.yml}

- name: Finish
  ansible.builtin.import_playbook: steps/finish.yml
