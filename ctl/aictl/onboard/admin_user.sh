# As root: lets $user log in with $key, and use sudo. Each line that it prints with "aictl: " is a change.
set -eu
export PATH="$PATH:/usr/sbin:/sbin"
if ! id "$user" >/dev/null 2>&1; then
  # No password fits `*`. With `!`, sshd may take the account for a locked one.
  useradd --create-home --shell /bin/bash --password '*' "$user"
  chage --maxdays -1 "$user"
  echo "aictl: create the user $user"
fi
folder=$(getent passwd "$user" | cut -d: -f6)/.ssh
if ! grep -qsxF "$key" "$folder/authorized_keys"; then
  mkdir -p "$folder"
  printf '\n%s\n' "$key" >>"$folder/authorized_keys"
  echo "aictl: install the key for $user"
fi
chmod 700 "$folder"
chmod 600 "$folder/authorized_keys"
chown -h "$user:" "$folder" "$folder/authorized_keys"
if command -v restorecon >/dev/null; then restorecon -R "$folder"; fi

rule="\"$user\" ALL=(ALL) NOPASSWD: ALL"
if [ "$user" != root ] && ! grep -qsxF "$rule" /etc/sudoers.d/zz-aictl; then
  # sudo skips a name with a dot in it, so a bad rule never counts.
  { cat /etc/sudoers.d/zz-aictl 2>/dev/null || true; echo "$rule"; } >/etc/sudoers.d/aictl.new
  chmod 440 /etc/sudoers.d/aictl.new
  visudo -cqf /etc/sudoers.d/aictl.new
  mv /etc/sudoers.d/aictl.new /etc/sudoers.d/zz-aictl
  echo "aictl: let $user use sudo"
fi
