---
card_drivers_in_use: "{{ preflight_cluster.membership[inventory_hostname] == 'member' }}"
