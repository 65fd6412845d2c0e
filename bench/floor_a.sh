#!/usr/bin/env bash
# Floor A: the same cluster by plain ssh and kubeadm, as fast as it goes. It checks nothing and cannot be resumed.
# Usage: floor_a.sh PAYLOAD HOST... PAYLOAD comes from payload.py, and holds an `ssh` wrapper for the site.
set -euo pipefail
cd "$1"
shift
first=$1

on_all() {
  local host job jobs=()
  for host in "${hosts[@]}"; do "$1" "$host" & jobs+=($!); done
  for job in "${jobs[@]}"; do wait "$job"; done
}
hosts=("$@")

vendor_of() { [ -e "nvidia-$1.tar" ] && echo nvidia || echo ascend; }
declare -A resource=([nvidia]='nvidia\.com/gpu' [ascend]='huawei\.com/Ascend910')
declare -A install=(
  [nvidia]='dpkg -i --force-unsafe-io *.deb && modprobe -r nouveau && systemctl start nvidia-persistenced &&
    nvidia-ctk system create-device-nodes --control-devices --load-kernel-modules'
  [ascend]='useradd -m HwHiAiUser && sh driver.run --full --quiet && { sh firmware.run --full --quiet || [ $? = 2 ]; } &&
    sh toolkit.run --install --quiet && sh kernels.run --install --quiet && . /usr/local/Ascend/ascend-toolkit/set_env.sh &&
    sh nnal.run --install --quiet && echo y | sh runtime.run --install --config-file-path=/dev/null'
)

prepare() {
  ./ssh "$1" 'mkdir /debs && tar -x -C /debs && DEBIAN_FRONTEND=noninteractive dpkg -i --force-unsafe-io /debs/*' <debs.tar &
  local packages=$!
  ./ssh "$1" 'tar -x -C /' <binaries.tar
  ./ssh "$1" 'tar -x -C / && systemctl daemon-reload && systemctl enable --now containerd kubelet' <"runtime-$1.tar"
  ./ssh "$1" 'ctr -n k8s.io images import -' <images.tar
  wait $packages
  ./ssh "$1" "mkdir /drivers && cd /drivers && tar -x && ${install[$(vendor_of "$1")]}" <"$(vendor_of "$1")-$1.tar"
  ./ssh "$1" "tar -x -C / && hostname $1 && sysctl -qw net.ipv4.ip_forward=1 &&
    systemctl restart chrony haproxy keepalived && systemctl enable --now aictl-pod-network" <"services-$1.tar"
}

on_all prepare
./ssh "$first" 'kubeadm init --config /root/init.yml --upload-certs --skip-phases=preflight'
./ssh "$first" 'cat /etc/kubernetes/admin.conf' >admin.conf
# kubeadm and etcd take one new control host at a time.
for host in "${hosts[@]:1}"; do
  ./ssh "$host" 'cat >/root/admin.conf && kubeadm join --config /root/join.yml --skip-phases=preflight' <admin.conf
done
kubectl='kubectl --kubeconfig /etc/kubernetes/admin.conf -n kube-system'
./ssh "$first" "$kubectl create -f -" <plugins.json
offer() {
  local vendor=$(vendor_of "$1")
  ./ssh "$first" "$kubectl label node $1 aictl.cluster/{device-plugin,accelerator-vendor}=$vendor &&
    $kubectl wait node/$1 --for='jsonpath={.status.allocatable.${resource[$vendor]}}=8' --timeout=300s"
}
on_all offer
./ssh "$first" 'export KUBECONFIG=/etc/kubernetes/admin.conf
  kubectl wait --for=condition=Ready nodes --all --timeout=300s
  kubectl -n kube-system wait --for=condition=Available deployment/coredns --timeout=300s
  kubectl -n kube-system rollout status daemonset/kube-proxy --timeout=300s'
