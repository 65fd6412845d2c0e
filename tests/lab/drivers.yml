---
- name: Install the drivers, and no cluster
  hosts: aictl_servers
  gather_facts: false
  roles:
    - aictl.cluster.preflight
    - aictl.cluster.bundle
    - aictl.cluster.card_drivers
