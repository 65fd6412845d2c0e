# Starts one pod of a job. The framework's own lines come from templates.yml, as self_test.sh and start.sh.
set -e
export AICTL_RANK="${JOB_COMPLETION_INDEX:-0}" PYTHONPATH="/job${PYTHONPATH:+:$PYTHONPATH}"

peers() {
  number=0
  while [ "$number" -lt "$AICTL_MAX_NODES" ]; do
    echo "$AICTL_PEER$number.$AICTL_DOMAIN"
    number=$((number + 1))
  done
}

# Sets AICTL_LEADER to the first pod's address, once that listens. Its name may still point to a pod that has ended.
await_peer() {
  AICTL_LEADER=$AICTL_ADDRESS
  [ "$AICTL_RANK" = 0 ] || AICTL_LEADER=$(python3 /job/self_test.py peer "${AICTL_PEER}0.$AICTL_DOMAIN" "$1")
  export AICTL_LEADER
}

if ! { mkdir -p "$AICTL_CHECKPOINTS" && [ -w "$AICTL_CHECKPOINTS" ] && (. /job/self_test.sh); }; then
  echo "the self-test failed on $AICTL_NODE" >&2
  exit 86
fi

# As process 1, a program would not end at SIGTERM. One that was told to end has not finished, whatever it returns.
(. /job/start.sh) &
child=$!
trap 'kill "$child" 2>/dev/null; wait "$child" || true; exit 143' TERM INT
wait "$child"
