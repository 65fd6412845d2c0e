# In the live system: puts Debian on $disk from the packages that $url lists, and says if a step fails.
set -eu
trap '[ $? = 0 ] || tell failed "the install stopped: $(tail -n 12 /tmp/log)"' EXIT
exec >/tmp/log 2>&1

printf 'label: gpt\n,512M,U\n,,L\n' | sfdisk --wipe=always --wipe-partitions=always "$disk"
udevadm settle
# shellcheck disable=SC2046
set -- $(sfdisk --dump "$disk" | sed -n 's| : start=.*||p')
mkfs.vfat -F 32 "$1"
mkfs.ext4 -q -F "$2"
modprobe -a ext4 vfat efivarfs
mount -t efivarfs efivarfs /sys/firmware/efi/efivars
mount -t ext4 "$2" /target
mkdir -p /target/boot/efi /target/debs /target/etc/default/grub.d /target/dev /target/proc /target/sys /target/run
mount -t vfat "$1" /target/boot/efi
udevadm trigger --settle "$1" "$2"
uuid() { udevadm info --query=property --name="$1" | sed -n 's/^ID_FS_UUID=//p'; }
printf 'UUID=%s / ext4 errors=remount-ro 0 1\nUUID=%s /boot/efi vfat umask=0077 0 1\n' "$(uuid "$2")" "$(uuid "$1")" \
  >/target/etc/fstab

tell progress 'unpacking the packages'
cd /target
for folder in bin sbin lib lib64; do mkdir -p "usr/$folder" && ln -s "usr/$folder" "$folder"; done
wget -q -O /tmp/packages "$url/packages"
while read -r digest name; do
  wget -q -O "debs/$name.deb" "$url/debian/$digest.deb"
  echo "$digest  debs/$name.deb" | sha256sum --check --quiet
  # The packages' scripts need each other's programs before dpkg has got to them.
  case $name in
    linux-image-* | grub-* | shim-*) ;;
    *) dpkg-deb --fsys-tarfile "debs/$name.deb" | tar -x --keep-directory-symlink --exclude=./usr/share/doc ;;
  esac
done </tmp/packages
for folder in dev proc sys run; do mount -o rbind "/$folder" "$folder"; done
echo "$name_of_host" >etc/hostname
printf '127.0.0.1 localhost\n::1 localhost\n127.0.1.1 %s\n' "$name_of_host" >etc/hosts
echo "GRUB_CMDLINE_LINUX='$kernel_arguments'" >etc/default/grub.d/aictl.cfg
printf '#!/bin/sh\nexit 101\n' >usr/sbin/policy-rc.d
chmod +x usr/sbin/policy-rc.d

tell progress 'setting the packages up'
ln -s mawk usr/bin/awk
ln -sf dash usr/bin/sh
PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive /usr/sbin/chroot . /bin/sh -ec '
  touch /var/lib/dpkg/status
  dpkg --force-depends --install /debs/base-passwd.deb
  # Once at the end is enough for the initramfs.
  dpkg-divert --local --rename --add /usr/sbin/update-initramfs
  ln -s /usr/bin/true /usr/sbin/update-initramfs
  dpkg --force-depends --force-unsafe-io --unpack /debs/*.deb
  rm /usr/bin/awk
  dpkg --force-depends --configure libc6 mawk
  dpkg --force-unsafe-io --force-confnew --configure --pending
  rm -r /debs /usr/sbin/policy-rc.d /usr/sbin/update-initramfs
  dpkg-divert --local --rename --remove /usr/sbin/update-initramfs
  update-initramfs -c -k "$(ls /usr/lib/modules)"
  grub-install --force-extra-removable
  update-grub
' </dev/null
cd /
wget -q -O /tmp/after.sh "$url/after.sh"
dash /tmp/after.sh
umount /target/boot/efi
sync
mount -o remount,ro /target || true
