---
- name: Back up and renew certificates each day
  aictl.cluster.component:
    unit: aictl-upkeep.timer
    code: "{{ lookup('aictl.cluster.host_code', 'upkeep') }}"
    files: "{{ _kubeadm_upkeep_files }}"
