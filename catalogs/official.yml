---
# Written by `aictl catalog refresh`; edits are kept, but comments are not. See docs/bundle.md.
format: 1
downloads:
  kubeadm-1.33.4:
    version: 1.33.4
    released: '2025-08-13'
    url: https://dl.k8s.io/release/v1.33.4/bin/linux/{arch}/kubeadm
    sha256:
      amd64: a109ebcb68e52d3dd605d92f92460c884dcc8b68aebe442404af19b6d9d778ec
      arm64: ef471b454d68ee211e279ddeaebde6ee7a8e14b66ae58e0d0184e967c3595892
    checksum_source: kubernetes-sigs/kubespray at v2.30.0
    checksum_url: https://dl.k8s.io/release/v1.33.4/bin/linux/{arch}/kubeadm.sha256
    github: kubernetes/kubernetes
  kubelet-1.33.4:
    version: 1.33.4
    released: '2025-08-13'
    url: https://dl.k8s.io/release/v1.33.4/bin/linux/{arch}/kubelet
    sha256:
      amd64: 109bd2607b054a477ede31c55ae814eae8e75543126dc4cea40b04424d843489
      arm64: 623329b1a5f4858e3a5406d3947807b75144f4e71dde11ef1a71362c3a8619cc
    checksum_source: kubernetes-sigs/kubespray at v2.30.0
    checksum_url: https://dl.k8s.io/release/v1.33.4/bin/linux/{arch}/kubelet.sha256
    github: kubernetes/kubernetes
  kubectl-1.33.4:
    version: 1.33.4
    released: '2025-08-13'
    url: https://dl.k8s.io/release/v1.33.4/bin/linux/{arch}/kubectl
    sha256:
      amd64: c2ba72c115d524b72aaee9aab8df8b876e1596889d2f3f27d68405262ce86ca1
      arm64: 76cd7a2aa59571519b68c3943521404cbce55dafb7d8866f8d0ea2995b396eef
    checksum_source: kubernetes-sigs/kubespray at v2.30.0
    checksum_url: https://dl.k8s.io/release/v1.33.4/bin/linux/{arch}/kubectl.sha256
    github: kubernetes/kubernetes
  kubeadm-1.34.3:
    version: 1.34.3
    released: '2025-12-09'
    url: https://dl.k8s.io/release/v1.34.3/bin/linux/{arch}/kubeadm
    sha256:
      amd64: f9ce265434d306e59d800b26f3049b8430ba71f815947f4bacdcdc33359417fb
      arm64: 697cf3aa54f1a5740b883a3b18a5d051b4032fd68ba89af626781a43ec9bccc3
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://dl.k8s.io/release/v1.34.3/bin/linux/{arch}/kubeadm.sha256
    github: kubernetes/kubernetes
  kubelet-1.34.3:
    version: 1.34.3
    released: '2025-12-09'
    url: https://dl.k8s.io/release/v1.34.3/bin/linux/{arch}/kubelet
    sha256:
      amd64: 0e759f40bbc717c05227ae3994b77786f58f59ffa0137a34958c6b26fa5bcbbd
      arm64: 765b740e3ad9c590852652a2623424ec60e2dddce2c6280d7f042f56c8c98619
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://dl.k8s.io/release/v1.34.3/bin/linux/{arch}/kubelet.sha256
    github: kubernetes/kubernetes
  kubectl-1.34.3:
    version: 1.34.3
    released: '2025-12-09'
    url: https://dl.k8s.io/release/v1.34.3/bin/linux/{arch}/kubectl
    sha256:
      amd64: ab60ca5f0fd60c1eb81b52909e67060e3ba0bd27e55a8ac147cbc2172ff14212
      arm64: 46913a7aa0327f6cc2e1cc2775d53c4a2af5e52f7fd8dacbfbfd098e757f19e9
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://dl.k8s.io/release/v1.34.3/bin/linux/{arch}/kubectl.sha256
    github: kubernetes/kubernetes
  kubeadm-1.35.8:
    version: 1.35.8
    released: '2026-08-20'
    url: https://dl.k8s.io/release/v1.35.8/bin/linux/{arch}/kubeadm
    sha256:
      amd64: 1bbc64a2be5b300880ae9330c6bba592ec2a2b8ecb79c527b0c7cc0f44070e5e
      arm64: 8956730f3ae46ebdb95e95845542f71d844f74affd69c14634a58d1fe3510d86
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://dl.k8s.io/release/v1.35.8/bin/linux/{arch}/kubeadm.sha256
    github: kubernetes/kubernetes
  kubelet-1.35.8:
    version: 1.35.8
    released: '2026-08-20'
    url: https://dl.k8s.io/release/v1.35.8/bin/linux/{arch}/kubelet
    sha256:
      amd64: 6971b9f95e54dbed67a2271abe6e78f8cc2894494649f3cf39e4b25a82dca923
      arm64: 7744f84c49df6dff7d0a0471f9acef31568c02459659de83aa279cf3a04b1714
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://dl.k8s.io/release/v1.35.8/bin/linux/{arch}/kubelet.sha256
    github: kubernetes/kubernetes
  kubectl-1.35.8:
    version: 1.35.8
    released: '2026-08-20'
    url: https://dl.k8s.io/release/v1.35.8/bin/linux/{arch}/kubectl
    sha256:
      amd64: 874d5e72dbb819f43cff16bcd1e4f8bac5b7f2361fe1e55049b0a6c676fb0cbf
      arm64: cc749967b62f4422260bc9c0aa7a7c55f45175ae38cb8d95767b5d2b7e04c1fd
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://dl.k8s.io/release/v1.35.8/bin/linux/{arch}/kubectl.sha256
    github: kubernetes/kubernetes
  kubeadm-1.36.4:
    version: 1.36.4
    released: '2026-08-20'
    url: https://dl.k8s.io/release/v1.36.4/bin/linux/{arch}/kubeadm
    sha256:
      amd64: 10d054585907f2c8bb823c84f6a66b3bd2a474c3d795475f04e9a44f78650fe6
      arm64: 6a849c07d3e1c708f5c40f1ac8be03a56124204dfc7e1931e4113634019c0dad
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://dl.k8s.io/release/v1.36.4/bin/linux/{arch}/kubeadm.sha256
    github: kubernetes/kubernetes
  kubelet-1.36.4:
    version: 1.36.4
    released: '2026-08-20'
    url: https://dl.k8s.io/release/v1.36.4/bin/linux/{arch}/kubelet
    sha256:
      amd64: cf2562db46c48ab84cc3791540778ee7fb1a0a008529adbb434723dd02ed8b4b
      arm64: fd53ea3fcbd077844f50a3c67e9b52f62972a563674956bab0c0f4fb7ea37d50
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://dl.k8s.io/release/v1.36.4/bin/linux/{arch}/kubelet.sha256
    github: kubernetes/kubernetes
  kubectl-1.36.4:
    version: 1.36.4
    released: '2026-08-20'
    url: https://dl.k8s.io/release/v1.36.4/bin/linux/{arch}/kubectl
    sha256:
      amd64: 8b8f088da2dab964f853b38464033b1be15ede2839eca751482357c45abdd05a
      arm64: 0ecf44450ee6063bf19dd166a103ee6df4a9034455c2abce626e6eea657d73fb
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://dl.k8s.io/release/v1.36.4/bin/linux/{arch}/kubectl.sha256
    github: kubernetes/kubernetes
  kubeadm-1.37.3:
    version: 1.37.3
    released: '2026-11-25'
    url: https://dl.k8s.io/release/v1.37.3/bin/linux/{arch}/kubeadm
    sha256:
      amd64: 7c3088f320de24b5bbf14998b2e4c6f04bf723e6346d923c843a671c3eae8e44
      arm64: 84c049c6cdb31ad66b4cecd4fbbd3a1ec188b866150341b6ad18da563b1db6da
    checksum_source: kubernetes/kops at 8206ce63
    checksum_url: https://dl.k8s.io/release/v1.37.3/bin/linux/{arch}/kubeadm.sha256
    github: kubernetes/kubernetes
  kubelet-1.37.3:
    version: 1.37.3
    released: '2026-11-25'
    url: https://dl.k8s.io/release/v1.37.3/bin/linux/{arch}/kubelet
    sha256:
      amd64: 2e70bce3577027e4c841a960cf357f6225995deb7e00a3b1a411723a820f36ae
      arm64: 6cee0b602c761034f9327b448bef5ce9e1312d3960b8c9c95bf049d58a14f016
    checksum_source: kubernetes/kops at 8206ce63
    checksum_url: https://dl.k8s.io/release/v1.37.3/bin/linux/{arch}/kubelet.sha256
    github: kubernetes/kubernetes
  kubectl-1.37.3:
    version: 1.37.3
    released: '2026-11-25'
    url: https://dl.k8s.io/release/v1.37.3/bin/linux/{arch}/kubectl
    sha256:
      amd64: 9a1b55af2795b25dd288dbef62387db9b5530087ab918d28c6ad067f2e3cb07c
      arm64: da160b41491cc5c5e575d78bb665810fb900f70fad666d834094b24ec56d304f
    checksum_source: kubernetes/kops at 8206ce63
    checksum_url: https://dl.k8s.io/release/v1.37.3/bin/linux/{arch}/kubectl.sha256
    github: kubernetes/kubernetes
  containerd-1.7.34:
    version: 1.7.34
    released: '2026-07-09'
    url: https://github.com/containerd/containerd/releases/download/v1.7.34/containerd-static-1.7.34-linux-{arch}.tar.gz
    sha256:
      amd64: 8e244782bbbbe39b2213b961f0939974e88b33f68bed13c6b51f8b4c4ab8ca47
      arm64: 4aa54ecace7a22bc9e5dccbf06de7a0d8ad79db02fb04b348191802c8880cbc7
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://github.com/containerd/containerd/releases/download/v1.7.34/containerd-static-1.7.34-linux-{arch}.tar.gz.sha256sum
    github: containerd/containerd
    members:
      containerd: bin/containerd
      containerd-shim-runc-v2: bin/containerd-shim-runc-v2
      ctr: bin/ctr
  containerd-2.3.4:
    version: 2.3.4
    released: '2026-08-12'
    url: https://github.com/containerd/containerd/releases/download/v2.3.4/containerd-static-2.3.4-linux-{arch}.tar.gz
    sha256:
      amd64: 1d0eccd52471ab75e8d4645b538f73dc635f905cd2be776366eb1036a0089595
      arm64: ad21f456a69bca9c183a8bde892a7576d5d09ae88b3e376a47bde4a886037ab3
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://github.com/containerd/containerd/releases/download/v2.3.4/containerd-static-2.3.4-linux-{arch}.tar.gz.sha256sum
    github: containerd/containerd
    members:
      containerd: bin/containerd
      containerd-shim-runc-v2: bin/containerd-shim-runc-v2
      ctr: bin/ctr
  runc-1.3.6:
    version: 1.3.6
    released: '2026-06-13'
    url: https://github.com/opencontainers/runc/releases/download/v1.3.6/runc.{arch}
    sha256:
      amd64: 3f3921dbbee7723e9868f97e88e51ffc910206e3ba55646e74d93d24ea76023c
      arm64: 6be27a061ef89bb14c6cb495405bba80f46cea213b8f79378a6086b1bac6b747
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://github.com/opencontainers/runc/releases/download/v1.3.6/runc.sha256sum
    github: opencontainers/runc
  runc-1.4.3:
    version: 1.4.3
    released: '2026-06-13'
    url: https://github.com/opencontainers/runc/releases/download/v1.4.3/runc.{arch}
    sha256:
      amd64: f6ae8efc0fa40079e1475e97cbe9d1bd3f106a28d6af78a11d9f1bd565515e60
      arm64: 633301e2e32f8a5ad54031aab4901eb00308bec677dd15faa2751e8f9dab5ca4
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://github.com/opencontainers/runc/releases/download/v1.4.3/runc.sha256sum
    github: opencontainers/runc
  cni-plugins-1.9.1:
    version: 1.9.1
    released: '2026-02-19'
    url: https://github.com/containernetworking/plugins/releases/download/v1.9.1/cni-plugins-linux-{arch}-v1.9.1.tgz
    sha256:
      amd64: b98f74a0f8522f0a83867178729c1aa70f2158f90c45a2ca8fa791db1c76b303
      arm64: 56171987d3947707c3563db2f4001bccaf50fd63468611b9f3cbecb1375ee7ec
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://github.com/containernetworking/plugins/releases/download/v1.9.1/cni-plugins-linux-{arch}-v1.9.1.tgz.sha256
    github: containernetworking/plugins
    members:
      bridge: bridge
      host-local: host-local
      loopback: loopback
      portmap: portmap
  crictl-1.33.0:
    version: 1.33.0
    released: '2025-04-22'
    url: https://github.com/kubernetes-sigs/cri-tools/releases/download/v1.33.0/crictl-v1.33.0-linux-{arch}.tar.gz
    sha256:
      amd64: 8307399e714626e69d1213a4cd18c8dec3d0201ecdac009b1802115df8973f0f
      arm64: e1f34918d77d5b4be85d48f5d713ca617698a371b049ea1486000a5e86ab1ff3
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://github.com/kubernetes-sigs/cri-tools/releases/download/v1.33.0/crictl-v1.33.0-linux-{arch}.tar.gz.sha256
    github: kubernetes-sigs/cri-tools
    members:
      crictl: crictl
  crictl-1.34.0:
    version: 1.34.0
    released: '2025-08-21'
    url: https://github.com/kubernetes-sigs/cri-tools/releases/download/v1.34.0/crictl-v1.34.0-linux-{arch}.tar.gz
    sha256:
      amd64: a8ff2a3edb37a98daf3aba7c3b284fe0aa5bff24166d896ab9ef64c8913c9f51
      arm64: c31d252e203df5f4cf37f314bd3092eb79087e791631c1e607087c74b6d0423f
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://github.com/kubernetes-sigs/cri-tools/releases/download/v1.34.0/crictl-v1.34.0-linux-{arch}.tar.gz.sha256
    github: kubernetes-sigs/cri-tools
    members:
      crictl: crictl
  crictl-1.35.0:
    version: 1.35.0
    released: '2025-12-10'
    url: https://github.com/kubernetes-sigs/cri-tools/releases/download/v1.35.0/crictl-v1.35.0-linux-{arch}.tar.gz
    sha256:
      amd64: 2e141e5b22cb189c40365a11807d69b76b9b3caced89fac2f4ec879408ce2177
      arm64: 519071de89b64c43e2a1661bb5489c6c3fd5e9e5fcef75e50e542b0c891f1118
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://github.com/kubernetes-sigs/cri-tools/releases/download/v1.35.0/crictl-v1.35.0-linux-{arch}.tar.gz.sha256
    github: kubernetes-sigs/cri-tools
    members:
      crictl: crictl
  crictl-1.36.0:
    version: 1.36.0
    released: '2026-04-24'
    url: https://github.com/kubernetes-sigs/cri-tools/releases/download/v1.36.0/crictl-v1.36.0-linux-{arch}.tar.gz
    sha256:
      amd64: 83855e114566a8a8c44c548d515670f51de3a5e1da8b2effb59870e2f10c25a3
      arm64: 68328594ccf780a80ae2b092d9f6ce484eec7cf540c275242e8fd954bfd95332
    checksum_source: kubernetes-sigs/kubespray at 46dbdd39
    checksum_url: https://github.com/kubernetes-sigs/cri-tools/releases/download/v1.36.0/crictl-v1.36.0-linux-{arch}.tar.gz.sha256
    github: kubernetes-sigs/cri-tools
    members:
      crictl: crictl
  helm-3.22.1:
    version: 3.22.1
    released: '2026-10-15'
    url: https://get.helm.sh/helm-v3.22.1-linux-{arch}.tar.gz
    sha256:
      amd64: 896cf63684a42a723d61c980369d6e588330927deb13676ca0d85006dd6da0ea
      arm64: 4c29e286b279d170fa048ddfc3e4e83dcd069ca9c52102766ba672d7149e694d
    checksum_source: a third party's copy of the release page of helm/helm v3.22.1
    checksum_url: https://get.helm.sh/helm-v3.22.1-linux-{arch}.tar.gz.sha256sum
    github: helm/helm
    members:
      helm: linux-{arch}/helm
  calico-3.31.7:
    version: 3.31.7
    released: '2026-08-20'
    url: https://github.com/projectcalico/calico/raw/v3.31.7/manifests/calico-vxlan.yaml
    sha256:
      any: 324475bc90d0fc6b432092b91a011190fdaed47823fcc936762ea58507c6a5a3
    checksum_source: the file in projectcalico/calico at v3.31.7
    github: projectcalico/calico
  calico-3.32.1:
    version: 3.32.1
    released: '2026-06-24'
    url: https://github.com/projectcalico/calico/raw/v3.32.1/manifests/calico-vxlan.yaml
    sha256:
      any: c2ab4f9a4ecde01d66e6f040d6745cd7f174d5ded573164c809ffb9f40a9d566
    checksum_source: the file in projectcalico/calico at v3.32.1
    github: projectcalico/calico
  hami-2.10.0:
    version: 2.10.0
    released: '2026-08-21'
    url: https://project-hami.github.io/HAMi/charts/hami-2.10.0.tgz
    sha256:
      any: e1d8429b2270da1a5c26343d6d6fd2a0099ba7b944cf0f52eb20d6b9f14e5099
    checksum_source: the chart repository's index, at Project-HAMi/HAMi 55668357
  volcano-1.15.0:
    version: 1.15.0
    released: '2026-06-01'
    url: https://github.com/volcano-sh/helm-charts/releases/download/volcano-1.15.0/volcano-1.15.0.tgz
    sha256:
      any: 2dd37565917a9b9929385ab4d1f6561cb04d104a993285dab266df1d6644bb3b
    checksum_source: the chart repository's index, at volcano-sh/helm-charts be34e957
  prometheus-3.5.0:
    version: 3.5.0
    released: '2025-07-14'
    url: https://github.com/prometheus/prometheus/releases/download/v3.5.0/prometheus-3.5.0.linux-{arch}.tar.gz
    sha256:
      amd64: e811827af26d822afb09a4f28314f61b618b12cff5369835a67f674d8b46f39a
      arm64: 173389cc42bf09c4e6e54cb53fa07a5a835d7c261e14775d2183181d6e385d1c
    checksum_source: a third party's pins of the release of prometheus/prometheus v3.5.0
    checksum_url: https://github.com/prometheus/prometheus/releases/download/v3.5.0/sha256sums.txt
    github: prometheus/prometheus
    members:
      prometheus: prometheus-3.5.0.linux-{arch}/prometheus
  alertmanager-0.28.1:
    version: 0.28.1
    released: '2025-03-07'
    url: https://github.com/prometheus/alertmanager/releases/download/v0.28.1/alertmanager-0.28.1.linux-{arch}.tar.gz
    sha256:
      amd64: 5ac7ab5e4b8ee5ce4d8fb0988f9cb275efcc3f181b4b408179fafee121693311
      arm64: d8832540e5b9f613d2fd759e31d603173b9c61cc7bb5e3bc7ae2f12038b1ce4f
    checksum_source: a third party's pins of the release of prometheus/alertmanager v0.28.1
    checksum_url: https://github.com/prometheus/alertmanager/releases/download/v0.28.1/sha256sums.txt
    github: prometheus/alertmanager
    members:
      alertmanager: alertmanager-0.28.1.linux-{arch}/alertmanager
  node_exporter-1.9.1:
    version: 1.9.1
    released: '2025-04-01'
    url: https://github.com/prometheus/node_exporter/releases/download/v1.9.1/node_exporter-1.9.1.linux-{arch}.tar.gz
    sha256:
      amd64: becb950ee80daa8ae7331d77966d94a611af79ad0d3307380907e0ec08f5b4e8
      arm64: 848f139986f63232ced83babe3cad1679efdbb26c694737edc1f4fbd27b96203
    checksum_source: a third party's pins of the release of prometheus/node_exporter v1.9.1
    checksum_url: https://github.com/prometheus/node_exporter/releases/download/v1.9.1/sha256sums.txt
    github: prometheus/node_exporter
    members:
      node_exporter: node_exporter-1.9.1.linux-{arch}/node_exporter
  snmp_exporter-0.29.0:
    version: 0.29.0
    released: '2025-04-23'
    url: https://github.com/prometheus/snmp_exporter/releases/download/v0.29.0/snmp_exporter-0.29.0.linux-{arch}.tar.gz
    sha256:
      amd64: fd7ded886180063a8f77e1ca18cc648e44b318b9c92bcb3867b817d93a5232d6
      arm64: e590870ad2fcd39ea9c7d722d6e85aa6f1cc9e8671ff3f17feba12a6b5a3b47a
    checksum_source: a third party's pins of the release of prometheus/snmp_exporter v0.29.0
    checksum_url: https://github.com/prometheus/snmp_exporter/releases/download/v0.29.0/sha256sums.txt
    github: prometheus/snmp_exporter
    members:
      snmp_exporter: snmp_exporter-0.29.0.linux-{arch}/snmp_exporter
  kubeadm-1.33.13:
    version: 1.33.13
    released: '2026-06-09'
    url: https://dl.k8s.io/release/v1.33.13/bin/linux/{arch}/kubeadm
    sha256:
      amd64: 0d7ba3cb4d8913305d0de966bdd9964f76942bc0274055eb7cb21f67bde4b2b9
      arm64: 8b50c20ebe4600ee65bed74192c2595e89cd9b48e1f5e6e51cd8710d0b07902f
    checksum_source: kubernetes/kops at 268927e2
    checksum_url: https://dl.k8s.io/release/v1.33.13/bin/linux/{arch}/kubeadm.sha256
    github: kubernetes/kubernetes
  kubelet-1.33.13:
    version: 1.33.13
    released: '2026-06-09'
    url: https://dl.k8s.io/release/v1.33.13/bin/linux/{arch}/kubelet
    sha256:
      amd64: 0415ef7778646172f7aad830cbe09a7d903461eef9e15cd34193b85d95dfff0d
      arm64: db573f065eb9f9153b60270b209ea7992b79849ecac4387dbda88401fb2ed0ff
    checksum_source: kubernetes/kops at 268927e2
    checksum_url: https://dl.k8s.io/release/v1.33.13/bin/linux/{arch}/kubelet.sha256
    github: kubernetes/kubernetes
  kubectl-1.33.13:
    version: 1.33.13
    released: '2026-06-09'
    url: https://dl.k8s.io/release/v1.33.13/bin/linux/{arch}/kubectl
    sha256:
      amd64: 316d712726d857c20744c57cb36aa47cfc79bc0af7e82cebf3780244b654c073
      arm64: 9fe8aadd5aab9421978c7ac95de6fad304a3c4c0ce9dbf4127579779e0699080
    checksum_source: kubernetes/kops at 268927e2
    checksum_url: https://dl.k8s.io/release/v1.33.13/bin/linux/{arch}/kubectl.sha256
    github: kubernetes/kubernetes
  kubeadm-1.36.5:
    version: 1.36.5
    released: '2026-09-15'
    url: https://dl.k8s.io/release/v1.36.5/bin/linux/{arch}/kubeadm
    sha256:
      amd64: be2f2c73cd6d3414b37aafb05016bc3a1da3e17c8393aa75c34636198fefa77c
      arm64: e13ec033f5406853e7d42002a36c64c3fe5d8c3417a60493a28d31e5098945c7
    checksum_source: kubernetes/kops at 8206ce63
    checksum_url: https://dl.k8s.io/release/v1.36.5/bin/linux/{arch}/kubeadm.sha256
    github: kubernetes/kubernetes
  kubelet-1.36.5:
    version: 1.36.5
    released: '2026-09-15'
    url: https://dl.k8s.io/release/v1.36.5/bin/linux/{arch}/kubelet
    sha256:
      amd64: 2127c83a9a6ea4573e176ea42ba7415fadce0f05c998324b7154b4949dd2fdd0
      arm64: 7ed576edb3fe4e6b5f81c9c468aacee2018da38cfca8e428fcb8253014921df7
    checksum_source: kubernetes/kops at 8206ce63
    checksum_url: https://dl.k8s.io/release/v1.36.5/bin/linux/{arch}/kubelet.sha256
    github: kubernetes/kubernetes
  kubectl-1.36.5:
    version: 1.36.5
    released: '2026-09-15'
    url: https://dl.k8s.io/release/v1.36.5/bin/linux/{arch}/kubectl
    sha256:
      amd64: 33bc88a24c3b09cf55bfd59e6ca977881b61fc3f25ab65bc80c65b430248648e
      arm64: 88fc1aca8fd0c1b44fe379f67c39bd6858bdfc50241dc55775f84d0f5b31da3a
    checksum_source: kubernetes/kops at 8206ce63
    checksum_url: https://dl.k8s.io/release/v1.36.5/bin/linux/{arch}/kubectl.sha256
    github: kubernetes/kubernetes
kubernetes:
  1.33.4:
    downloads:
      kubeadm: kubeadm-1.33.4
      kubelet: kubelet-1.33.4
      kubectl: kubectl-1.33.4
      containerd: containerd-1.7.34
      runc: runc-1.3.6
      crictl: crictl-1.33.0
      helm: helm-3.22.1
    images:
      kube-apiserver:
        name: registry.k8s.io/kube-apiserver
        tag: v1.33.4
      kube-controller-manager:
        name: registry.k8s.io/kube-controller-manager
        tag: v1.33.4
      kube-scheduler:
        name: registry.k8s.io/kube-scheduler
        tag: v1.33.4
      kube-proxy:
        name: registry.k8s.io/kube-proxy
        tag: v1.33.4
      coredns:
        name: registry.k8s.io/coredns/coredns
        tag: v1.12.0
      etcd:
        name: registry.k8s.io/etcd
        tag: 3.5.21-0
        digest: sha256:d58c035df557080a27387d687092e3fc2b64c6d0e3162dc51453a115f847d121
      pause:
        name: registry.k8s.io/pause
        tag: '3.10'
    networks:
      calico:
        downloads:
          calico: calico-3.31.7
        images:
          calico-cni:
            name: quay.io/calico/cni
            tag: v3.31.7
          calico-node:
            name: quay.io/calico/node
            tag: v3.31.7
          calico-kube-controllers:
            name: quay.io/calico/kube-controllers
            tag: v3.31.7
  1.33.13:
    downloads:
      kubeadm: kubeadm-1.33.13
      kubelet: kubelet-1.33.13
      kubectl: kubectl-1.33.13
      containerd: containerd-1.7.34
      runc: runc-1.3.6
      crictl: crictl-1.33.0
      helm: helm-3.22.1
    images:
      kube-apiserver:
        name: registry.k8s.io/kube-apiserver
        tag: v1.33.13
      kube-controller-manager:
        name: registry.k8s.io/kube-controller-manager
        tag: v1.33.13
      kube-scheduler:
        name: registry.k8s.io/kube-scheduler
        tag: v1.33.13
      kube-proxy:
        name: registry.k8s.io/kube-proxy
        tag: v1.33.13
      coredns:
        name: registry.k8s.io/coredns/coredns
        tag: v1.12.0
      etcd:
        name: registry.k8s.io/etcd
        tag: 3.5.32-0
        digest: sha256:a3bce45d2a04b24ede0d80d7246b68d7dead8840a047dbec1659a68e3f1988e2
      pause:
        name: registry.k8s.io/pause
        tag: '3.10'
    networks:
      calico:
        downloads:
          calico: calico-3.31.7
        images:
          calico-cni:
            name: quay.io/calico/cni
            tag: v3.31.7
          calico-node:
            name: quay.io/calico/node
            tag: v3.31.7
          calico-kube-controllers:
            name: quay.io/calico/kube-controllers
            tag: v3.31.7
  1.34.3:
    downloads:
      kubeadm: kubeadm-1.34.3
      kubelet: kubelet-1.34.3
      kubectl: kubectl-1.34.3
      containerd: containerd-2.3.4
      runc: runc-1.3.6
      crictl: crictl-1.34.0
      helm: helm-3.22.1
    images:
      kube-apiserver:
        name: registry.k8s.io/kube-apiserver
        tag: v1.34.3
      kube-controller-manager:
        name: registry.k8s.io/kube-controller-manager
        tag: v1.34.3
      kube-scheduler:
        name: registry.k8s.io/kube-scheduler
        tag: v1.34.3
      kube-proxy:
        name: registry.k8s.io/kube-proxy
        tag: v1.34.3
      coredns:
        name: registry.k8s.io/coredns/coredns
        tag: v1.12.1
      etcd:
        name: registry.k8s.io/etcd
        tag: 3.6.5-0
      pause:
        name: registry.k8s.io/pause
        tag: 3.10.1
    networks:
      calico:
        downloads:
          calico: calico-3.31.7
        images:
          calico-cni:
            name: quay.io/calico/cni
            tag: v3.31.7
          calico-node:
            name: quay.io/calico/node
            tag: v3.31.7
          calico-kube-controllers:
            name: quay.io/calico/kube-controllers
            tag: v3.31.7
  1.35.8:
    downloads:
      kubeadm: kubeadm-1.35.8
      kubelet: kubelet-1.35.8
      kubectl: kubectl-1.35.8
      containerd: containerd-2.3.4
      runc: runc-1.4.3
      crictl: crictl-1.35.0
      helm: helm-3.22.1
    images:
      kube-apiserver:
        name: registry.k8s.io/kube-apiserver
        tag: v1.35.8
      kube-controller-manager:
        name: registry.k8s.io/kube-controller-manager
        tag: v1.35.8
      kube-scheduler:
        name: registry.k8s.io/kube-scheduler
        tag: v1.35.8
      kube-proxy:
        name: registry.k8s.io/kube-proxy
        tag: v1.35.8
      coredns:
        name: registry.k8s.io/coredns/coredns
        tag: v1.13.1
      etcd:
        name: registry.k8s.io/etcd
        tag: 3.6.6-0
      pause:
        name: registry.k8s.io/pause
        tag: 3.10.1
  1.36.4:
    downloads:
      kubeadm: kubeadm-1.36.4
      kubelet: kubelet-1.36.4
      kubectl: kubectl-1.36.4
      containerd: containerd-2.3.4
      runc: runc-1.4.3
      crictl: crictl-1.36.0
      helm: helm-3.22.1
    images:
      kube-apiserver:
        name: registry.k8s.io/kube-apiserver
        tag: v1.36.4
      kube-controller-manager:
        name: registry.k8s.io/kube-controller-manager
        tag: v1.36.4
      kube-scheduler:
        name: registry.k8s.io/kube-scheduler
        tag: v1.36.4
      kube-proxy:
        name: registry.k8s.io/kube-proxy
        tag: v1.36.4
      coredns:
        name: registry.k8s.io/coredns/coredns
        tag: v1.14.2
      etcd:
        name: registry.k8s.io/etcd
        tag: 3.6.8-0
      pause:
        name: registry.k8s.io/pause
        tag: 3.10.2
  1.36.5:
    downloads:
      kubeadm: kubeadm-1.36.5
      kubelet: kubelet-1.36.5
      kubectl: kubectl-1.36.5
      containerd: containerd-2.3.4
      runc: runc-1.4.3
      crictl: crictl-1.36.0
      helm: helm-3.22.1
    images:
      kube-apiserver:
        name: registry.k8s.io/kube-apiserver
        tag: v1.36.5
      kube-controller-manager:
        name: registry.k8s.io/kube-controller-manager
        tag: v1.36.5
      kube-scheduler:
        name: registry.k8s.io/kube-scheduler
        tag: v1.36.5
      kube-proxy:
        name: registry.k8s.io/kube-proxy
        tag: v1.36.5
      coredns:
        name: registry.k8s.io/coredns/coredns
        tag: v1.14.2
      etcd:
        name: registry.k8s.io/etcd
        tag: 3.6.16-0
        digest: sha256:b29d816b546a1966fe7034a33b34e231fa98c47ce4d2883f70b0555020b22132
      pause:
        name: registry.k8s.io/pause
        tag: 3.10.2
  1.37.3:
    downloads:
      kubeadm: kubeadm-1.37.3
      kubelet: kubelet-1.37.3
      kubectl: kubectl-1.37.3
      containerd: containerd-2.3.4
      runc: runc-1.4.3
      crictl: crictl-1.36.0
      helm: helm-3.22.1
    images:
      kube-apiserver:
        name: registry.k8s.io/kube-apiserver
        tag: v1.37.3
      kube-controller-manager:
        name: registry.k8s.io/kube-controller-manager
        tag: v1.37.3
      kube-scheduler:
        name: registry.k8s.io/kube-scheduler
        tag: v1.37.3
      kube-proxy:
        name: registry.k8s.io/kube-proxy
        tag: v1.37.3
      coredns:
        name: registry.k8s.io/coredns/coredns
        tag: v1.14.6
      etcd:
        name: registry.k8s.io/etcd
        tag: 3.7.0-0
      pause:
        name: registry.k8s.io/pause
        tag: 3.10.2
networks:
  bridge:
    downloads:
      cni-plugins: cni-plugins-1.9.1
  calico:
    kubernetes:
      tested: '1.36'
    downloads:
      calico: calico-3.32.1
    images:
      calico-cni:
        name: quay.io/calico/cni
        tag: v3.32.1
      calico-node:
        name: quay.io/calico/node
        tag: v3.32.1
      calico-kube-controllers:
        name: quay.io/calico/kube-controllers
        tag: v3.32.1
python:
  version: 3.13.13
  released: '2026-04-14'
  url: https://github.com/astral-sh/python-build-standalone/releases/download/20260414/cpython-3.13.13+20260414-{machine}-unknown-linux-gnu-install_only.tar.gz
  sha256:
    amd64: e5ec3b2c5693215d153c434ac018e75511b2c4f96d2bce30468a477cb3a89d5e
    arm64: 6a65f68043d7fadcd580415493d2929d1fd686013f9ae44ddbd3a81307ab256d
  checksum_source: bazel-contrib/rules_python at 92c736e16
nvidia_drivers:
- systems:
  - debian-13
  versions:
  - 550.163.01
  sources:
  - components:
    - contrib
    - non-free
    - non-free-firmware
  - url: https://nvidia.github.io/libnvidia-container/stable/deb/{arch}
    key: https://nvidia.github.io/libnvidia-container/gpgkey
    fingerprint: C95B321B61E88C1809C4F759DDCAE044F796ECB0
  headers:
  - linux-headers-{kernel}
  open:
  - nvidia-open-kernel-dkms
  proprietary:
  - nvidia-kernel-dkms
  common:
  - nvidia-smi
  - libcuda1
  - nvidia-persistenced
  cuda_toolkit:
  - nvidia-cuda-toolkit={cuda_version}.*
  container_toolkit:
  - nvidia-container-toolkit
  container_toolkit_version: 1.20.0
- systems:
  - debian-12
  versions:
  - 580.178.04
  - 595.91.07
  sources:
  - components:
    - contrib
  - url: https://developer.download.nvidia.com/compute/cuda/repos/debian12/{machine}/
    key: https://developer.download.nvidia.com/compute/cuda/repos/debian12/{machine}/3bf863cc.pub
    fingerprint: EB693B3035CD5710E231E123A4B469963BF863CC
  - url: https://nvidia.github.io/libnvidia-container/stable/deb/{arch}
    key: https://nvidia.github.io/libnvidia-container/gpgkey
    fingerprint: C95B321B61E88C1809C4F759DDCAE044F796ECB0
  headers:
  - linux-headers-{kernel}
  open:
  - nvidia-kernel-open-dkms
  - nvidia-driver-cuda
  proprietary:
  - cuda-drivers-{branch}
  fabric_manager:
  - nvidia-fabricmanager
  - libnvidia-nscq
  cuda_toolkit:
  - cuda-toolkit-{cuda}
  container_toolkit:
  - nvidia-container-toolkit
  container_toolkit_version: 1.20.0
- systems:
  - ubuntu-22.04
  versions:
  - 580.178.04
  - 595.91.07
  sources:
  - components:
    - restricted
    - universe
  - url: https://developer.download.nvidia.com/compute/cuda/repos/ubuntu2204/{machine}/
    key: https://developer.download.nvidia.com/compute/cuda/repos/ubuntu2204/{machine}/3bf863cc.pub
    fingerprint: EB693B3035CD5710E231E123A4B469963BF863CC
  - url: https://nvidia.github.io/libnvidia-container/stable/deb/{arch}
    key: https://nvidia.github.io/libnvidia-container/gpgkey
    fingerprint: C95B321B61E88C1809C4F759DDCAE044F796ECB0
  headers:
  - linux-headers-{kernel}
  open:
  - nvidia-open
  proprietary:
  - cuda-drivers-{branch}
  fabric_manager:
  - nvidia-fabricmanager
  - libnvidia-nscq
  cuda_toolkit:
  - cuda-toolkit-{cuda}
  container_toolkit:
  - nvidia-container-toolkit
  container_toolkit_version: 1.20.0
- systems:
  - ubuntu-24.04
  versions:
  - 580.178.04
  - 595.91.07
  sources:
  - components:
    - restricted
    - universe
  - url: https://developer.download.nvidia.com/compute/cuda/repos/ubuntu2404/{machine}/
    key: https://developer.download.nvidia.com/compute/cuda/repos/ubuntu2404/{machine}/3bf863cc.pub
    fingerprint: EB693B3035CD5710E231E123A4B469963BF863CC
  - url: https://nvidia.github.io/libnvidia-container/stable/deb/{arch}
    key: https://nvidia.github.io/libnvidia-container/gpgkey
    fingerprint: C95B321B61E88C1809C4F759DDCAE044F796ECB0
  headers:
  - linux-headers-{kernel}
  open:
  - nvidia-open
  proprietary:
  - cuda-drivers-{branch}
  fabric_manager:
  - nvidia-fabricmanager
  - libnvidia-nscq
  cuda_toolkit:
  - cuda-toolkit-{cuda}
  container_toolkit:
  - nvidia-container-toolkit
  container_toolkit_version: 1.20.0
- systems:
  - rocky-9
  versions:
  - 580.178.04
  - 595.91.07
  sources:
  - url: https://developer.download.nvidia.com/compute/cuda/repos/rhel9/{machine}/
    key: https://developer.download.nvidia.com/compute/cuda/repos/rhel9/{machine}/D42D0685.pub
    fingerprint: 610C7B14E068A878070DA4E99CD0A493D42D0685
  - url: https://dl.fedoraproject.org/pub/epel/9/Everything/$basearch/
    key: https://dl.fedoraproject.org/pub/epel/RPM-GPG-KEY-EPEL-9
    fingerprint: FF8AD1344597106ECE813B918A3872BF3228467C
  headers:
  - kernel-devel-{kernel}
  open:
  - nvidia-open
  proprietary:
  - cuda-drivers
  fabric_manager:
  - nvidia-fabricmanager
  - libnvidia-nscq
  cuda_toolkit:
  - cuda-toolkit-{cuda}
  container_toolkit:
  - nvidia-container-toolkit
  container_toolkit_version: 1.20.0
ascend_packages:
  apt:
  - dkms
  - gcc
  - make
  - net-tools
  - pciutils
  - python3-pip
  - linux-headers-{kernel}
  dnf:
  - dkms
  - findutils
  - gcc
  - gzip
  - make
  - net-tools
  - pciutils
  - python3-pip
  - tar
  - kernel-devel-{kernel}
addons:
  nvidia:
    images:
      nvidia-device-plugin:
        name: nvcr.io/nvidia/k8s-device-plugin
        tag: v0.20.0
  ascend:
    kubernetes:
      min: '1.17'
      tested: '1.34'
    images:
      ascend-device-plugin:
        name: swr.cn-south-1.myhuaweicloud.com/ascendhub/ascend-k8sdeviceplugin
        tag: v26.1.0-openeuler24.03
    tested_drivers:
    - '25.5'
    - '26.0'
    - '26.1'
  monitoring:
    downloads:
      prometheus: prometheus-3.5.0
      alertmanager: alertmanager-0.28.1
      node_exporter: node_exporter-1.9.1
      snmp_exporter: snmp_exporter-0.29.0
    images:
      grafana:
        name: docker.io/grafana/grafana
        tag: 13.2.0
  nvidia-monitoring:
    images:
      nvidia-exporter:
        name: nvcr.io/nvidia/k8s/dcgm-exporter
        tag: 4.5.3-4.8.2-distroless
  ascend-monitoring:
    kubernetes:
      min: '1.17'
      tested: '1.34'
    images:
      ascend-exporter:
        name: swr.cn-south-1.myhuaweicloud.com/ascendhub/npu-exporter
        tag: v26.1.0-openeuler24.03
  hami:
    kubernetes:
      min: '1.23'
    downloads:
      hami: hami-2.10.0
    images:
      hami:
        name: docker.io/projecthami/hami
        tag: v2.10.0
      hami-certgen:
        name: docker.io/liangjw/kube-webhook-certgen
        tag: v1.1.1
  kueue:
    kubernetes:
      min: '1.29'
      tested: '1.36'
    images:
      kueue:
        name: registry.k8s.io/kueue/kueue
        tag: v0.19.2
      kueue-chart:
        name: registry.k8s.io/kueue/charts/kueue
        tag: 0.19.2
    chart:
      image: kueue-chart
      namespace: kueue-system
      values:
        controllerManager:
          replicas: 2
          manager:
            image:
              repository: ${images.kueue.name}
              tag: ${images.kueue.tag}
              pullPolicy: IfNotPresent
            priorityClassName: system-cluster-critical
            resources:
              requests:
                cpu: 50m
                memory: 256Mi
              limits:
                cpu: '2'
                memory: 4Gi
          tolerations:
          - key: node-role.kubernetes.io/control-plane
            operator: Exists
          topologySpreadConstraints:
          - maxSkew: 1
            topologyKey: kubernetes.io/hostname
            whenUnsatisfiable: ScheduleAnyway
            labelSelector:
              matchLabels:
                control-plane: controller-manager
        managerConfig:
          controllerManagerConfigYaml: |
            apiVersion: config.kueue.x-k8s.io/v1beta2
            kind: Configuration
            leaderElection: {leaderElect: true}
            controller:
              groupKindConcurrency: {Job.batch: 5, Pod: 5, Workload.kueue.x-k8s.io: 10}
            integrations:
              frameworks: [batch/job, pod]
            managedJobsNamespaceSelector:
              matchLabels: {aictl.cluster/scheduler: kueue}
            fairSharing:
              preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]
            # A pod's disk has no share.
            resources: {quotaCheckStrategy: IgnoreUndeclared}
            # Else a running job would be stopped when the pods of its larger size have waited for 30 minutes.
            waitForPodsReady: {timeout: 30m, recoveryTimeout: 0s}
            objectRetentionPolicies:
              workloads: {afterFinished: 10m}
            # So that `job scale` keeps the running pods.
            featureGates: {ElasticJobsViaWorkloadSlicesWithTAS: true}
      ready:
      - deployment/kueue-controller-manager
  volcano:
    kubernetes:
      min: '1.34'
      tested: '1.35'
    downloads:
      volcano: volcano-1.15.0
    images:
      controller:
        name: docker.io/volcanosh/vc-controller-manager
        tag: v1.15.0
      scheduler:
        name: docker.io/volcanosh/vc-scheduler
        tag: v1.15.0
      admission:
        name: docker.io/volcanosh/vc-webhook-manager
        tag: v1.15.0
    chart:
      download: volcano
      namespace: volcano-system
      values:
        basic:
          image_registry: ${images.scheduler.registry}
          image_tag_version: ${images.scheduler.tag}
          image_pull_policy: IfNotPresent
          controller_image_name: ${images.controller.repository}
          scheduler_image_name: ${images.scheduler.repository}
          admission_image_name: ${images.admission.repository}
        custom:
          admission_replicas: 2
          default_tolerations:
          - key: node-role.kubernetes.io/control-plane
            operator: Exists
          scheduler_config_override: |
            # With no enqueue, which would keep an urgent job from ever displacing another on a full cluster.
            actions: allocate, backfill, reclaim, preempt
            tiers:
              - plugins:
                  - name: priority
                  # Else only the pods above a gang's least size could be displaced.
                  - {name: gang, enablePreemptable: false, enableReclaimable: false}
                  - name: conformance
                  # The first tier that names victims decides, so fair share must be in it. The tenancy service
                  # keeps each queue's `deserved`. `proportion` would never let a queue have more than that.
                  - name: capacity
              - plugins:
                  - {name: drf, enablePreemptable: false}
                  - name: predicates
                  - name: nodeorder
                  - name: binpack
      ready:
      - deployment/volcano-admission
      - deployment/volcano-controllers
      - deployment/volcano-scheduler
      scheduler: volcano
  gateway:
    images:
      nginx:
        name: docker.io/library/nginx
        tag: 1.30.4-alpine
    chart:
      values:
        image: ${images.nginx.reference}
        replicas: 2
        address: ${address}
        port: ${port}
        dns: ${dns}
      ready:
      - deployment/gateway
      certificate: true
  registry:
    images:
      nginx:
        name: docker.io/library/nginx
        tag: 1.30.4-alpine
      registry:
        name: docker.io/library/registry
        tag: 3.1.1
    chart:
      values:
        image: ${images.registry.reference}
        nginx: ${images.nginx.reference}
        address: ${address}
        port: ${registry_port}
        api: ${inner_api}
        folder: ${folder}
      ready:
      - deployment/registry
      stores: true
      certificate: true
  workspaces:
    images:
      hub:
        name: quay.io/jupyterhub/k8s-hub
        tag: 4.4.0
      code-server:
        name: docker.io/codercom/code-server
        tag: 4.133.0
    chart:
      values:
        image: ${images.hub.reference}
        code: ${images.code-server.reference}
        folder: ${folder}
        workspaces: ${workspaces}
        offer: ${offer}
        ldap_ca: ${ldap_ca}
        name: ${name}
      ready:
      - deployment/workspaces
      stores: true
    needs:
    - gateway
    frameworks:
    - notebook
  mlflow:
    frameworks:
    - mlflow
  finetune:
    frameworks:
    - llama-factory
  serve:
    needs:
    - gateway
    frameworks:
    - llama-cpp
    - vllm
frameworks:
  notebook:
  - name: quay.io/jupyter/scipy-notebook
    tag: '2026-07-28'
    architectures:
    - amd64
    - arm64
  - name: quay.io/jupyter/pytorch-notebook
    tag: cuda12-2026-07-28
    vendor: nvidia
    cuda: '12.8'
    not_on:
    - pascal
    - volta
  - name: quay.io/jupyter/pytorch-notebook
    tag: cuda12-2025-04-24
    vendor: nvidia
    cuda: '12.4'
    fallback: true
  pytorch:
  - name: docker.io/pytorch/pytorch
    tag: 2.10.0-cuda12.8-cudnn9-runtime
    vendor: nvidia
    cuda: '12.8'
    not_on:
    - pascal
  - name: docker.io/pytorch/pytorch
    tag: 2.10.0-cuda12.6-cudnn9-runtime
    vendor: nvidia
    cuda: '12.6'
    fallback: true
  - name: quay.io/ascend/torch-npu
    tag: 2.10.0.post4-cann9.1.0-910b-ubuntu22.04-py3.12
    vendor: ascend
    architectures:
    - arm64
    cann: 9.1.0
    only_on:
    - atlas-a2
  tensorflow:
  - name: docker.io/tensorflow/tensorflow
    tag: 2.21.0
  - name: docker.io/tensorflow/tensorflow
    tag: 2.19.0-gpu
    vendor: nvidia
    cuda: '12.5'
  paddle:
  - name: docker.io/paddlepaddle/paddle
    tag: 3.0.0
  - name: docker.io/paddlepaddle/paddle
    tag: 3.3.0-gpu-cuda12.6-cudnn9.5
    vendor: nvidia
    cuda: '12.6'
  mindspore:
  - name: swr.cn-south-1.myhuaweicloud.com/mindspore/mindspore-cpu
    tag: 1.9.0
  - name: swr.cn-south-1.myhuaweicloud.com/mindspore/mindspore-gpu-cuda11.6
    tag: 2.2.14
    vendor: nvidia
    cuda: '11.6'
  - name: swr.cn-south-1.myhuaweicloud.com/mindspore/mindspore-ascend-a2
    tag: 2.7.1
    vendor: ascend
    architectures:
    - arm64
    only_on:
    - atlas-a2
  mxnet:
  - name: docker.io/mxnet/python
    tag: 1.9.1_cpu_py3
    legacy: true
  - name: docker.io/mxnet/python
    tag: 1.9.1_gpu_cu112_py3
    vendor: nvidia
    legacy: true
    cuda: '11.2'
  caffe:
  - name: docker.io/bvlc/caffe
    tag: cpu
    legacy: true
  - name: docker.io/bvlc/caffe
    tag: gpu
    vendor: nvidia
    legacy: true
    cuda: '8.0'
  mlflow:
  - name: ghcr.io/mlflow/mlflow
    tag: v3.18.0
    architectures:
    - amd64
    - arm64
  llama-factory:
  - name: docker.io/hiyouga/llamafactory
    tag: 0.9.5
    vendor: nvidia
    cuda: '12.4'
  - name: quay.io/ascend/llamafactory
    tag: 0.9.5-npu-a2
    vendor: ascend
    architectures:
    - arm64
    cann: 9.0.0
    only_on:
    - atlas-a2
  llama-cpp:
  - name: ghcr.io/ggml-org/llama.cpp
    tag: server-b10920
  vllm:
  - name: docker.io/vllm/vllm-openai
    tag: v0.23.0
    vendor: nvidia
    needs_card: true
    cuda: '13.0'
    not_on:
    - pascal
    - volta
  - name: docker.io/vllm/vllm-openai
    tag: v0.23.0-cu129
    vendor: nvidia
    needs_card: true
    cuda: '12.9'
    not_on:
    - pascal
    - volta
    fallback: true
  - name: quay.io/ascend/vllm-ascend
    tag: v0.23.0
    vendor: ascend
    architectures:
    - arm64
    needs_card: true
    cann: 9.1.0
    only_on:
    - atlas-a2
