#!/bin/bash
# Stands in for mount.nfs, as the machine's kernel is not the host's own. It binds the folder that the lab's NAS names.
answer=$(timeout 5 bash -c 'exec 3<>"/dev/tcp/$0/2049" && echo "$1" >&3 && cat <&3' "${1%%:*}" "${1#*:}" 2>/dev/null)
case $answer in
  r[ow]\ *)
    [[ ",$*," =~ [,\ ]ro[,\ ] ]] && answer="ro ${answer#* }"
    exec mount --bind -o "${answer% *}" "/var/lib/lab-shares/${answer#* }" "$2"
    ;;
  denied) echo "mount.nfs: access denied by server while mounting $1" >&2 ;;
  *) echo "mount.nfs: Connection timed out" >&2 ;;
esac
exit 32
