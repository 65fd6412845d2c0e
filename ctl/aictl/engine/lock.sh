# One control host's part of the cluster lock. The kernel frees it when this shell ends, which it does when its
# connection closes or falls silent.
mkdir -p -m 755 /run/aictl && cd /run/aictl && exec 9>>lock || exit
trap 'echo aictl:broken' USR1
echo aictl:ready
while read -r -t 30 verb text; do
  case $verb in
    aictl:take)
      if flock -w 1 9; then
        printf '%s %s\n' $$ "$text" >holder && echo aictl:held
      else
        echo "aictl:busy $(cut -d' ' -f2- holder)"
      fi ;;
    aictl:break)
      # The holder lets go once it has stopped its run, so the two never overlap. A silent one is cut off.
      if ! flock -n 9 && pid=$(cut -d' ' -f1 holder) && [ "$pid" -gt 1 ]; then
        kill -USR1 "$pid" && { flock -w 5 9 || kill "$pid"; }
      fi
      echo aictl:done ;;
    aictl:log)
      mkdir -p -m 755 /var/log/aictl && printf '%s\n' "$text" >>/var/log/aictl/history.jsonl
      echo aictl:done ;;
    aictl:ping) echo aictl:done ;;
  esac
done
