# shellcheck shell=bash
# What both floors do on each host. They run in a folder from payload.py, which holds an `ssh` wrapper for the site.

kubectl='kubectl --kubeconfig /etc/kubernetes/admin.conf'

on_each() {
  local step=$1 host job jobs=()
  shift
  for host in "$@"; do "$step" "$host" & jobs+=($!); done
  for job in "${jobs[@]}"; do wait "$job"; done
}

install_packages() {
  ./ssh "$1" "mkdir /debs && tar -x -C /debs && DEBIAN_FRONTEND=noninteractive dpkg -i --force-unsafe-io /debs/* &&
    for name in $(<"$1/held"); do echo \$name hold; done | dpkg --set-selections" <"$1/debs.tar"
  [ ! -e "$1/ascend.tar" ] || ./ssh "$1" 'mkdir /ascend && cd /ascend && tar -x && useradd -m HwHiAiUser &&
    bash driver.run --full --install-for-all --quiet && { bash firmware.run --full --quiet || [ $? = 2 ]; } &&
    bash toolkit.run --install --install-for-all --quiet && bash kernels.run --install --install-for-all --quiet &&
    . /usr/local/Ascend/ascend-toolkit/set_env.sh && bash nnal.run --install --install-for-all --quiet &&
    echo y | bash runtime.run --install --config-file-path=/dev/null' <"$1/ascend.tar"
}

install_runtime() {
  local units=containerd
  ./ssh "$1" 'tar -x -C /' <"$1/files.tar"
  if [ -e store.tar ]; then
    ./ssh "$1" 'tar -x -C /' <store.tar
    units+=' aictl-bundle'
  fi
  ./ssh "$1" "systemctl start $units &&
    xargs -n1 -P4 ctr -n k8s.io images pull --hosts-dir /etc/containerd/certs.d >/dev/null" <"$1/images"
}

prepare() {
  install_packages "$1" &
  local packages=$!
  install_runtime "$1"
  wait $packages
  ./ssh "$1" 'tar -x -C / && { [ ! -e /etc/aictl/monitoring ] || useradd --system --user-group aictl-monitoring; }' <"$1/services.tar"
  if [ -e "$1/reboots" ]; then # For the IOMMU. The boot loads the driver and starts every unit.
    ./ssh "$1" 'update-grub && touch /run/earlier-boot && systemctl reboot' || true
    until ./ssh "$1" 'test ! -e /run/earlier-boot' 2>/dev/null; do sleep 0.2; done
    ./ssh "$1" 'systemctl start containerd'
  else
    ./ssh "$1" "hostname $1 && sysctl -qp /etc/sysctl.d/*aictl.conf && systemctl daemon-reload &&
      systemctl try-restart chrony haproxy keepalived && systemctl start multi-user.target timers.target"
  fi
}

# $control is a control host.
offer_cards() {
  ./ssh "$control" "$kubectl wait node/$1 --for=create --timeout=90s && $kubectl patch node $1 --patch-file=/dev/stdin &&
    $kubectl wait node/$1 --for='jsonpath={.status.allocatable.$(<"$1/resource")}=8' --timeout=90s &&
    $kubectl wait node/$1 --for=condition=Ready --timeout=90s" <"$1/node.json"
}
