#!/bin/sh
# A vendor's container runtime: runc, with the cards that a container's environment asks for.
for word; do
  if [ "${last-}" = --bundle ] && grep -qE '_VISIBLE_DEVICES=[^"v]|MOUNT_BY_RUNTIME_FOR_DP=true' "$word/config.json"; then
    /usr/sbin/simulated-cards inject "$word/config.json" || exit
  fi
  last=$word
done
exec /usr/local/sbin/runc "$@"
