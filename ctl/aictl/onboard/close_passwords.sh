# As root: closes SSH to passwords, and arms a timer that opens it again unless a new login disarms it.
set -eu
export PATH="$PATH:/usr/sbin:/sbin"
is_closed() { ! sshd -T | grep -Eq '^(password|kbdinteractive|challengeresponse)authentication yes'; }
# An sshd that cannot give its settings would pass for closed.
sshd -T >/dev/null
if is_closed; then exit; fi

config=/etc/ssh/sshd_config
reload='systemctl try-reload-or-restart ssh.service || systemctl try-reload-or-restart sshd.service'
revert="cat $config.before-aictl >$config && { $reload; }"
cp -p $config $config.before-aictl
systemctl stop aictl-ssh-revert.timer 2>/dev/null || true
systemd-run --quiet --collect --unit=aictl-ssh-revert --on-active=120 sh -c "$revert"
# The first value counts, so these go above any Include.
{
  printf '%s\n' '# Set by aictl bootstrap.' 'PasswordAuthentication no' 'ChallengeResponseAuthentication no' \
    'KbdInteractiveAuthentication no'
  cat $config.before-aictl
} >$config
if ! { sshd -t && is_closed; }; then
  sh -c "$revert"
  echo 'sshd does not take the setting' >&2
  exit 1
fi
sh -c "$reload" 2>/dev/null
echo 'aictl: close SSH to passwords'
