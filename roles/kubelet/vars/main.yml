---
_kubelet_bundle: "{{ bundle_contents.files[preflight_host.architecture] }}"
_kubelet_tool_names: "{{ ['kubeadm', 'kubectl', 'crictl'] + (['helm'] if 'control' in aictl_roles else []) }}"
# A catalog need not have crictl or Helm.
_kubelet_tools: "{{ _kubelet_tool_names | select('in', _kubelet_bundle) | map('extract', _kubelet_bundle) | combine }}"
_kubelet_goes_first: "{{ preflight_cluster.exists and inventory_hostname == preflight_cluster.lead }}"
_kubelet_base:
  apiVersion: kubelet.config.k8s.io/v1beta1
  kind: KubeletConfiguration
  resolvConf: /etc/aictl/pod-resolv.conf
  # It counts threads, of which training on eight cards has thousands. A fork bomb stops here.
  podPidsLimit: 32768
  tlsCipherSuites:
    - TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256
    - TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
    - TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384
    - TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384
_kubelet_reserve:
  kubeReserved: "{{ kubelet_control_plane_reserve }}"
  # The control plane runs as pods. A limit on the pods' cgroup would keep it from the very memory reserved for it.
  enforceNodeAllocatable: [none]
_kubelet_drop_in: >-
  {{ _kubelet_base
     | combine(_kubelet_reserve if ['control', 'compute'] is subset(aictl_roles) else {})
     | combine(kubelet_config, recursive=true) }}
_kubelet_settings:
  # kubeadm owns config.yaml, which is the same on all hosts. What is this host's own goes on top.
  - path: /etc/kubernetes/kubelet.conf.d/50-aictl.conf
    content: "{{ _kubelet_drop_in | to_nice_json }}\n"
    mode: "0600"
  - path: /usr/local/lib/systemd/system/kubelet.service
    content: "{{ lookup('aictl.cluster.template', 'kubelet.service.j2') }}"
    mode: "0600"
