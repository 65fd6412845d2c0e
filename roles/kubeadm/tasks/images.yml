---
- name: Start pulling the first pods' images
  aictl.cluster.kubeadm_images:
    cluster: []
    only:
      - "{{ aictl_images['kube-proxy'].name }}:{{ aictl_images['kube-proxy'].tag }}"
      - "{{ aictl_images.pause.name }}:{{ aictl_images.pause.tag }}"
