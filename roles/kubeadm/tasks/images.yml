---
- name: Start pulling the first pods' images
  aictl.cluster.kubeadm_images:
    cluster: "{{ _kubeadm_cluster if _kubeadm_is_control else [] }}"
    only: "{{ [] if _kubeadm_is_control else _kubeadm_worker_images + _kubeadm_burnin_images }}"
  vars:
    _kubeadm_worker_images:
      - "{{ aictl_images['kube-proxy'].name }}:{{ aictl_images['kube-proxy'].tag }}"
      - "{{ aictl_images.pause.name }}:{{ aictl_images.pause.tag }}"
    # Many gigabytes, which so come while the driver installs. Only `node add` and `node replace` have targets.
    _kubeadm_burnin_images: >-
      {{ [aictl_cards.burnin_image | default(none)] | select if preflight_cluster.targets and aictl_request.burnin else [] }}
