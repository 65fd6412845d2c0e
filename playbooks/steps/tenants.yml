---
# Tenants' folders, logins and network policies follow the site's hosts and shares.
- name: Bring the tenants up to date
  hosts: "{{ query('aictl.cluster.planned', 'lead') }}"
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Bring the tenants up to date
      ansible.builtin.import_role: {name: aictl.cluster.addons, tasks_from: tenants.yml}
