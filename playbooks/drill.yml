---
# Makes a host look dead, and times the API meanwhile: -e aictl_drill=failover -e aictl_hosts=gpu01 (or node-failure)
# With -e aictl_drill=restore, it restores a backup into a scratch etcd.
- name: Check that it is safe
  ansible.builtin.import_playbook: steps/begin.yml
  vars: {preflight_operation: drill}

- name: Try a restore
  hosts: "{{ query('aictl.cluster.planned', 'backup_source') }}"
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Restore into a scratch etcd
      aictl.cluster.drill_restore:
        address: "{{ aictl_address }}"
        image: "{{ aictl_images.etcd.name }}:{{ aictl_images.etcd.tag }}"
      when: aictl_request.drill == 'restore'

- name: Lose a host
  hosts: "{{ query('aictl.cluster.planned', 'targets') }}"
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Lose the host
      ansible.builtin.import_role: {name: aictl.cluster.maintenance, tasks_from: outage.yml}

    - name: Pass the gate
      ansible.builtin.import_role: {name: aictl.cluster.maintenance, tasks_from: gate.yml}
      vars:
        maintenance_fresh: true
        maintenance_releases: ["{{ 'fault' if aictl_request.drill == 'node-failure' else 'drill' }}"]

- name: Finish
  ansible.builtin.import_playbook: steps/finish.yml
