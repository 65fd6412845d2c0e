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

# A pod's own log goes with the pod, so a copy goes to the home. Where that fails, the job runs all the same.
keep_log() {
  pipe=/dev/shm/.aictl-log
  copy="$AICTL_LOGS/$(date -u +%Y-%m-%dT%H%M%SZ)_${AICTL_RANK}_${AICTL_RUN}_${AICTL_POD}_$AICTL_NODE.log"
  { command -v tee && mkdir -p "$AICTL_LOGS" && true >>"$copy" && mkfifo "$pipe"; } >/dev/null 2>&1 || return 0
  # At 256 MiB, in blocks of 512 bytes, the copy ends and tee goes on.
  (trap '' TERM INT XFSZ && ulimit -f 524288 && exec tee -a "$copy") <"$pipe" 2>/dev/null &
  copier=$!
  exec >"$pipe" 2>&1
  rm -f "$pipe"
  trap finish_log EXIT
}
# A program that the job has left behind may hold the pipe open for ever.
finish_log() {
  exec >/dev/null 2>&1
  (sleep 3 && kill -KILL "$copier") &
  wait "$copier" || true
}
keep_log

if ! { mkdir -p "$AICTL_CHECKPOINTS" && [ -w "$AICTL_CHECKPOINTS" ] && (. /job/self_test.sh); }; then
  echo "the self-test failed on $AICTL_NODE" >&2
  exit 86
fi

# As process 1, a program would not end at SIGTERM. One that was told to end has not finished, whatever it returns.
(. /job/start.sh) &
child=$!
trap 'kill "$child" 2>/dev/null; wait "$child" || true; exit 143' TERM INT
wait "$child"
