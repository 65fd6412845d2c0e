---
- name: Start pulling the first pods' images
  aictl.cluster.kubeadm_images:
    cluster: "{{ _kubeadm_cluster if _kubeadm_is_control else [] }}"
    only: "{{ [] if _kubeadm_is_control else _kubeadm_worker_images }}"
  vars:
    _kubeadm_worker_images:
      - "{{ aictl_images['kube-proxy'].name }}:{{ aictl_images['kube-proxy'].tag }}"
      - "{{ aictl_images.pause.name }}:{{ aictl_images.pause.tag }}"
