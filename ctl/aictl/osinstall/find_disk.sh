# In the installer, before it writes: sets $disk to the one that $wanted names, or reports and stops for good.
disk='' count=0 seen='' others=''
for entry in /sys/block/*; do
  device=/dev/${entry##*/}
  case $device in /dev/sr* | /dev/fd*) continue ;; esac
  [ -e "$entry/device" ] && [ -b "$device" ] || continue
  facts=$(udevadm info --query=property --name="$device")
  serials=$(echo "$facts" | sed -nE 's/^(ID_SERIAL_SHORT|ID_SCSI_SERIAL|ID_SERIAL|ID_WWN|ID_WWN_WITH_EXTENSION)=//p')
  serials="$serials $(cat "$entry/serial" "$entry/device/serial" 2>/dev/null)"
  # shellcheck disable=SC2046,SC2086
  names=$(printf '%s\n' $serials $(echo "$facts" | sed -n 's/^DEVLINKS=//p'))
  # shellcheck disable=SC2086
  seen="$seen $device of $(($(cat "$entry/size") / 1953125)) GB is $(printf '%s\n' $serials | sort -u | tr '\n' ' ');"
  if echo "$names" | grep -qxF -- "$wanted"; then
    disk=$device count=$((count + 1))
  else
    others="$others $device"
  fi
done

stop() {
  tell "$1" "$2"
  echo "aictl: $2" >/dev/console
  # Some installers go on after a script that fails.
  while :; do sleep 3600; done
}
[ "$count" = 1 ] || stop failed "$count disks are named $wanted. Its disks:$seen"
if [ "$wipe" = no ]; then
  # Some kinds of RAID sign a disk only at its end.
  for sector in 0 $(($(cat "/sys/block/${disk##*/}/size") - 16384)); do
    dd if="$disk" bs=512 skip="$sector" count=16384 2>/dev/null >>/tmp/aictl-start || stop failed "$disk cannot be read"
  done
  [ "$(tr -d '\000' </tmp/aictl-start | wc -c)" -eq 0 ] || stop refused "its system disk, $disk, is not empty"
  rm /tmp/aictl-start
fi
tell writing "$disk"
