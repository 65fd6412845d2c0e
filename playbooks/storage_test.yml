---
# Measures a mount, or `local`, from one host and then from all at once: -e aictl_mount=data
- name: Check that it is safe
  ansible.builtin.import_playbook: steps/begin.yml
  vars: {preflight_operation: measure, aictl_scope: aictl_servers}

- name: Measure
  hosts: "{{ query('aictl.cluster.planned', 'mounting') }}"
  gather_facts: false
  any_errors_fatal: true
  tasks:
    # Hosts that took turns would each get more of the server, and their sum would be too high.
    - name: Require a fork for each host
      ansible.builtin.assert:
        that: ansible_forks >= ansible_play_hosts | length
        quiet: true
        fail_msg: "All hosts must measure at once. Add --forks {{ ansible_play_hosts | length }}."
      run_once: true

    - name: Measure from one host
      aictl.cluster.storage_benchmark: &fio
        path: "{{ aictl_site.storage.mounts[aictl_request.mount].path | default(aictl_site.storage.local_path) }}"
        is_mount: "{{ aictl_request.mount != 'local' or aictl_host_storage.disks is truthy }}"
        seconds: "{{ aictl_request.test_seconds }}"
      run_once: true
      register: alone

    - name: Measure from all at once
      aictl.cluster.storage_benchmark: *fio
      register: together

    - name: Report
      aictl.cluster.run_report:
        alone: "{{ {inventory_hostname: alone.speed} }}"
        together: "{{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars, ['together', 'speed']))) }}"
      when: not ansible_check_mode
      run_once: true

- name: Finish
  ansible.builtin.import_playbook: steps/finish.yml
