---
- name: Run containerd
  aictl.cluster.component:
    unit: containerd
    files: "{{ _containerd_binaries + _containerd_settings + _containerd_registries }}"
    mirrors: "{{ aictl_mirrors }}"
