---
- name: Pull images from the control hosts
  aictl.cluster.component:
    files: "{{ _containerd_mirrors }}"
