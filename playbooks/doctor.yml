---
# Only reads, and needs neither the API nor the lock. It gives what `aictl doctor` judges.
- name: Check the inventory
  ansible.builtin.import_playbook: require_site.yml

- name: Diagnose every host
  hosts: aictl_servers
  gather_facts: false
  tasks:
    - name: Ask the host
      aictl.cluster.host_diagnostics_info:
        address: "{{ aictl_diagnostic_checks.address }}"
        vip: "{{ aictl_diagnostic_checks.vip }}"
        units: "{{ aictl_diagnostic_checks.units }}"
        shares: "{{ aictl_diagnostic_checks.shares }}"
        file_servers: "{{ aictl_diagnostic_checks.file_servers }}"
        vendor: "{{ aictl_diagnostic_checks.vendor }}"
        backups: "{{ aictl_diagnostic_checks.backups }}"
