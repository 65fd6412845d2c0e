#!/usr/bin/dash
# The first process of the live system: finds the disks and the port, and runs the controller's script.
# The kernel's command line gives aictl_url, aictl_mac and aictl_address.
export PATH=/usr/sbin:/usr/bin:/busybox
mkdir /busybox
/usr/bin/busybox --install -s /busybox
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
ln -s /proc/self/fd /dev/fd
depmod
/usr/lib/systemd/systemd-udevd --daemon --resolve-names=never
udevadm trigger --action=add
udevadm settle

until wget -q -O /install.sh "$aictl_url/install.sh" 2>/dev/null; do
  echo "aictl: waiting for $aictl_url on the port $aictl_mac"
  for file in $(grep -lx "$aictl_mac" /sys/class/net/*/address); do
    port=$(basename "${file%/address}")
    ip link set "$port" up
    ip address add "$aictl_address" dev "$port" 2>/dev/null
  done
  sleep 2
done
udevadm settle
if dash /install.sh; then reboot -f; fi
# If this process ended, the kernel would panic and perhaps begin again.
while :; do dash; sleep 1; done
