---
_kubeadm_is_control: "{{ 'control' in aictl_roles }}"
_kubeadm_joining_control: "{{ preflight_cluster.joining | select('in', groups.aictl_control) }}"
_kubeadm_endpoint: "{{ aictl_endpoint.address }}:{{ aictl_endpoint.port }}"

_kubeadm_node:
  localAPIEndpoint:
    advertiseAddress: "{{ aictl_address }}"
  nodeRegistration:
    name: "{{ inventory_hostname }}"
    criSocket: unix:///run/containerd/containerd.sock
    ignorePreflightErrors: "{{ kubeadm_ignore_preflight_errors }}"
    imagePullSerial: false
    # From the first moment, so that no pod lands where it should not.
    taints: "{{ aictl_nodes[inventory_hostname].taints + (_kubeadm_unproved if aictl_cards else []) }}"
# Lifted when the node's cards are proved.
_kubeadm_unproved: [{key: CriticalAddonsOnly, value: cards-unproved, effect: NoSchedule}]

_kubeadm_kube_proxy:
  apiVersion: kubeproxy.config.k8s.io/v1alpha1
  kind: KubeProxyConfiguration

# For TLS 1.2. Go's default also has CBC with SHA-1.
_kubeadm_cipher_suites:
  - TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256
  - TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
  - TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384
  - TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384

_kubeadm_cluster:
  - apiVersion: kubeadm.k8s.io/v1beta4
    kind: ClusterConfiguration
    clusterName: "{{ aictl_site.name }}"
    kubernetesVersion: v{{ aictl_site.kubernetes.version }}
    controlPlaneEndpoint: "{{ _kubeadm_endpoint }}"
    imageRepository: "{{ aictl_images['kube-apiserver'].name | dirname }}"
    networking:
      podSubnet: "{{ aictl_site.kubernetes.pod_cidr }}"
      serviceSubnet: "{{ aictl_site.kubernetes.service_cidr }}"
      dnsDomain: "{{ aictl_site.kubernetes.dns_domain }}"
    apiServer:
      extraArgs:
        - {name: encryption-provider-config, value: /etc/kubernetes/aictl/encryption.json}
        - {name: encryption-provider-config-automatic-reload, value: "true"}
        - {name: authorization-config, value: /etc/kubernetes/aictl/authorization.json}
        - {name: tls-cipher-suites, value: "{{ _kubeadm_cipher_suites | join(',') }}"}
        - {name: audit-policy-file, value: /etc/kubernetes/aictl/audit-policy.json}
        - {name: audit-log-path, value: /var/log/kubernetes/audit.log}
        - {name: audit-log-maxage, value: "190"}
        - {name: audit-log-maxbackup, value: "10"}
        - {name: audit-log-maxsize, value: "100"}
        - &no-profiling {name: profiling, value: "false"}
      extraVolumes:
        - name: aictl-settings
          hostPath: /etc/kubernetes/aictl
          mountPath: /etc/kubernetes/aictl
          pathType: DirectoryOrCreate
          readOnly: true
        - name: aictl-audit-log
          hostPath: /var/log/kubernetes
          mountPath: /var/log/kubernetes
          pathType: DirectoryOrCreate
          readOnly: false
    scheduler:
      extraArgs: [*no-profiling]
    controllerManager:
      extraArgs:
        - *no-profiling
        # Both pod networks hand out addresses themselves.
        - {name: allocate-node-cidrs, value: "false"}
    etcd:
      local:
        imageRepository: "{{ aictl_images.etcd.name | dirname }}"
        imageTag: "{{ aictl_images.etcd.tag }}"
    dns:
      imageRepository: "{{ aictl_images.coredns.name | dirname }}"
      imageTag: "{{ aictl_images.coredns.tag }}"
  - apiVersion: kubelet.config.k8s.io/v1beta1
    kind: KubeletConfiguration
    cgroupDriver: systemd
  - "{{ _kubeadm_kube_proxy | combine(aictl_site.kubernetes.kube_proxy) }}"

_kubeadm_upkeep:
  format: 1
  address: "{{ aictl_address }}"
  folder: "{{ aictl_site.backup.folder }}"
  keep: "{{ aictl_site.backup.keep }}"
  share: "{{ aictl_backup_share }}"
  node:
    localAPIEndpoint: "{{ _kubeadm_node.localAPIEndpoint }}"
    nodeRegistration:
      name: "{{ inventory_hostname }}"
      criSocket: "{{ _kubeadm_node.nodeRegistration.criSocket }}"
  cluster: "{{ _kubeadm_cluster[:1] }}"
_kubeadm_upkeep_files:
  - path: /etc/aictl/upkeep.json
    content: "{{ _kubeadm_upkeep | to_nice_json }}\n"
    restart: false
  - path: /usr/local/lib/systemd/system/aictl-upkeep.service
    content: "{{ lookup('aictl.cluster.template', 'aictl-upkeep.service.j2') }}"
  - path: /usr/local/lib/systemd/system/aictl-upkeep.timer
    content: "{{ lookup('aictl.cluster.template', 'aictl-upkeep.timer.j2') }}"
