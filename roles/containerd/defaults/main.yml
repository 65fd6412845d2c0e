---
containerd_restrict_oom_score_adj: "{{ aictl_site.containerd.restrict_oom_score_adj }}"
containerd_runtimes: "{{ aictl_cards.runtimes | default({}) }}"
# NVIDIA's cards reach a pod through CDI. Ascend's plugin relies on its runtime.
containerd_default_runtime: "{{ 'ascend' if 'ascend' in containerd_runtimes else 'runc' }}"
