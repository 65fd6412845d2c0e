---
maintenance_reason: drain
maintenance_move_pods: true
maintenance_notice: 600
maintenance_step: null
maintenance_versions: {}
maintenance_fresh: false
maintenance_releases: ["{{ maintenance_reason }}"]
maintenance_hosts: "{{ ansible_play_batch }}"
maintenance_cards: {}
