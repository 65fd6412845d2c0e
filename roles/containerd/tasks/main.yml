---
- name: Run containerd
  aictl.cluster.component:
    unit: containerd
    files: "{{ _containerd_binaries + _containerd_settings + ([_containerd_registry] if aictl_platform.registry | default(none) else []) }}"
    mirrors: "{{ aictl_mirrors }}"
