#!/usr/bin/env bash
# The floor of `node add`: a worker with cards and monitoring, by plain ssh and kubeadm. It checks nothing.
# It is frozen: change it only when aictl's worker has another end state.
# Usage: floor_add.sh PAYLOAD NEW_HOST CONTROL_HOST...
set -euo pipefail
source "$(dirname "$0")/floor_host.sh"
cd "$1"
host=$2 control=$3

tell_of_it() {
  ./ssh "$1" 'tar -x -C / && systemctl restart aictl-port-guard && systemctl reload aictl-agent &&
    { ! systemctl is-active --quiet aictl-prometheus || systemctl reload aictl-prometheus; }' <"$1/after.tar"
}

on_each tell_of_it "${@:3}"
./ssh "$control" 'kubeadm token create --print-join-command' >join &
token=$!
prepare "$host"
wait $token
./ssh "$host" "$(<join) --skip-phases=preflight"
offer_cards "$host"
./ssh "$control" "$kubectl -n kube-system rollout status daemonset/kube-proxy --timeout=90s"
