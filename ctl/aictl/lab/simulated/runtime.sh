#!/bin/sh
# A vendor's container runtime: runc, with the cards that a container's environment asks for.
for word; do
  if [ "${last-}" = --bundle ] && grep -q -e _VISIBLE_DEVICES= -e MOUNT_BY_RUNTIME "$word/config.json"; then
    /usr/sbin/simulated-cards inject "$word/config.json" || exit
  fi
  last=$word
done
exec /usr/local/sbin/runc "$@"
