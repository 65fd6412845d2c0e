#!/usr/bin/env bash
# Floor A: the same cluster by plain ssh and kubeadm, as fast as it goes. It checks nothing and cannot be resumed.
# It is frozen: change it only when aictl's cluster has another end state.
# Usage: floor_a.sh PAYLOAD HOST...
set -euo pipefail
source "$(dirname "$0")/floor_host.sh"
cd "$1"
shift
control=$1

on_each prepare "$@"
./ssh "$control" 'kubeadm init --config /root/init.yml --upload-certs --skip-phases=preflight'
./ssh "$control" 'cat /etc/kubernetes/admin.conf' >admin.conf
./ssh "$control" "$kubectl apply --server-side --field-manager=aictl --force-conflicts -f -" <objects.json &
objects=$!
# kubeadm and etcd take one new control host at a time.
for host in "${@:2}"; do
  ./ssh "$host" 'cat >/root/admin.conf && kubeadm join --config /root/join.yml --skip-phases=preflight' <admin.conf
done
wait $objects
on_each offer_cards "$@"
./ssh "$control" "$kubectl -n kube-system wait --for=jsonpath={.status.readyReplicas} deployment/coredns --timeout=90s &&
  $kubectl -n kube-system rollout status daemonset/kube-proxy --timeout=90s"
