---
# For `bundle show`: the licence of the project behind each download or image that does not state one itself.
# An image also holds other projects' files.
format: 1

licences:
  alertmanager: Apache-2.0
  calico: Apache-2.0
  cni-plugins: Apache-2.0
  containerd: Apache-2.0
  coredns: Apache-2.0
  crictl: Apache-2.0
  dcgm-exporter: Apache-2.0
  etcd: Apache-2.0
  grafana: AGPL-3.0-only
  hami: Apache-2.0
  helm: Apache-2.0
  k8s-device-plugin: Apache-2.0
  kube-apiserver: Apache-2.0
  kube-controller-manager: Apache-2.0
  kube-proxy: Apache-2.0
  kube-scheduler: Apache-2.0
  kubeadm: Apache-2.0
  kubectl: Apache-2.0
  kubelet: Apache-2.0
  kueue: Apache-2.0
  node_exporter: Apache-2.0
  pause: Apache-2.0
  prometheus: Apache-2.0
  python: Python-2.0
  runc: Apache-2.0
  snmp_exporter: Apache-2.0
  vc-controller-manager: Apache-2.0
  vc-scheduler: Apache-2.0
  vc-webhook-manager: Apache-2.0
  volcano: Apache-2.0
