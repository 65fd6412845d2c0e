# Functions for folders.py, which appends the calls. Each prints what it changes. With the argument 1 it only prints.
dry_run=$1
change() {
  echo "$1"
  shift
  [ "$dry_run" = 1 ] || "$@"
}

share() {
  root=$1
  if ! timeout -s KILL 20 stat -f "$root" >/dev/null || ! mountpoint -q "$root"; then
    echo "the share $root is not mounted, or does not answer" >&2
    exit 1
  fi
}

last_id() { [ ! -e "$root/tenants/last-id" ] || cat "$root/tenants/last-id"; }
note_last_id() {
  folder "$root/tenants" 0755 0 0 >/dev/null
  echo "$1" >"$root/tenants/last-id.$$"
  sync "$root/tenants/last-id.$$"
  mv "$root/tenants/last-id.$$" "$root/tenants/last-id"
}

# Under another name until it has its owner, so that a run that is cut short leaves no folder of root's.
make_folder() {
  install -d -m "$2" -o "$3" -g "$4" "$1.new"
  mv -T "$1.new" "$1" || [ -d "$1" ]
}
folder() { [ -d "$1" ] || change "make $1" make_folder "$@"; }

# An earlier tenant of the same name may have left some. No tenant's name has a dot.
set_images_aside() {
  [ -d "$1" ] || [ ! -d "$3" ] || change "move an earlier tenant's images to $3.before-$2" mv -T "$3" "$3.before-$2"
}

tenant() {
  folder "$root/tenants" 0755 0 0
  folder "$root/tenants/homes" 0711 0 0
  folder "$root/public" 0755 0 0
  folder "$1" 0750 0 "$2"
  folder "$1/home" 0750 0 "$2"
  folder "$1/shared" 3770 0 "$2"
  folder "$1/mlflow" 0700 "$2" "$2"
  folder "$1/assignments" 0700 "$2" "$2"
}

# As the user, who may have put a link there. The user's own lines stay.
write_keys() {
  printf '%s\n' "$4" | setpriv --reuid="$2" --regid="$3" --clear-groups sh -ec '
    umask 077; mkdir -p "$0/.ssh"; cd "$0/.ssh"; touch authorized_keys
    { sed "/ aictl\$/d" authorized_keys; sed -n "s/.\$/& aictl/p"; } >authorized_keys.new
    mv authorized_keys.new authorized_keys' "$1"
}

# From the tenant's folder, where the first release kept it. Running pods keep their mounts through a rename.
move_home() {
  if [ -d "$2" ]; then
    rmdir "$1"
  else
    # So that programs which were installed over SSH under the old path still run after the class has ended.
    chmod o+x "${1%/*}" "${1%/*/*}"
    mv -T "$1" "$2"
  fi
  link_home "$1"
}
# Where it cannot rename, mv copies and deletes, and what is written meanwhile is lost.
require_rename() {
  mkdir -p "$1.probe"
  before=$(stat -c %d:%i "$1.probe")
  mv -T "$1.probe" "$2.probe"
  after=$(stat -c %d:%i "$2.probe")
  rmdir "$2.probe"
  if [ "$before" != "$after" ] || [ "${after%:*}" != "$(stat -c %d "$1")" ]; then
    echo "$1 cannot be renamed to $2, which is on another volume. End its user's work, and move it there with mv" >&2
    exit 1
  fi
}
# For all of a tenant's homes before the first of them moves, since its pods find either all old ones or all new ones.
require_movable() {
  real=$root/tenants/homes/${1##*/}
  if [ "$dry_run" = 1 ] || [ -L "$1" ] || [ ! -d "$1" ]; then
    return
  elif [ ! -d "$real" ]; then
    require_rename "$1" "$real"
  # kubelet makes an empty one for a pod that starts between the rename and the link.
  elif [ -n "$(ls -A "$1")" ]; then
    echo "both $1 and $real hold files. Move those of the first into the second" >&2
    exit 1
  fi
}
link_home() { ln -sT "../../homes/${1##*/}" "$1"; }

home() {
  real=$root/tenants/homes/${1##*/}
  if [ -L "$1" ]; then
    folder "$real" 0700 "$2" "$3"
  elif [ -d "$1" ]; then
    change "move $1 to $real" move_home "$1" "$real"
  else
    folder "$real" 0700 "$2" "$3"
    change "link $1" link_home "$1"
  fi
  [ ! -d "$real" ] || set -- "$real" "$2" "$3" "$4"
  present=
  [ ! -f "$1/.ssh/authorized_keys" ] || present=$(sed -n 's/ aictl$//p' "$1/.ssh/authorized_keys")
  [ "$present" = "$4" ] || change "write the SSH keys in $1" write_keys "$@"
}

erase() { [ ! -e "$1" ] && [ ! -L "$1" ] || change "delete $1" rm -rf --one-file-system -- "$1"; }

# It takes the UID, the home, the first GID, and all GIDs in order.
add_login() {
  for gid in $4; do getent group "g$gid" >/dev/null || groupadd --gid "$gid" "g$gid"; done
  useradd --uid "$1" --gid "$3" --groups "$(echo "$4" | tr ' ' ,)" --no-create-home --home-dir "$2" \
    --shell /bin/bash --password '*' --comment aictl-user "u$1"
}
# usermod refuses a new home while the user is logged in, and would walk the whole home for a new group.
renew_login() {
  userdel --force "u$1" 2>/dev/null
  add_login "$@"
}
login() {
  if ! entry=$(getent passwd "u$1"); then
    change "add the login u$1" add_login "$@"
    return
  fi
  gids=$(id -G "u$1" | tr ' ' '\n' | awk '$1 > 70000' | sort -n | xargs)
  [ "$(echo "$entry" | cut -d: -f4,6) $gids" = "$3:$2 $4" ] || change "update the login u$1" renew_login "$@"
}
end_sessions() {
  [ "$dry_run" = 0 ] || return 0
  loginctl terminate-user "$1" 2>/dev/null || true
  pkill -KILL -u "$1" 2>/dev/null || true
}

remove_login() {
  usermod --expiredate 1 "$1"
  end_sessions "$1"
  userdel --force "$1"
}
only_logins() {
  for name in $(sed -n 's/^\(u[0-9]*\):[^:]*:[^:]*:[^:]*:aictl-user:.*/\1/p' /etc/passwd); do
    case " $* " in *" $name "*) ;; *) change "remove the login $name" remove_login "$name" ;; esac
  done
}

print_names() { [ ! -d "$1" ] || ls "$1"; }
print_line() { [ ! -e "$1" ] || { cat "$1" && echo; }; }
write_private() {
  mkdir -p "${1%/*}"
  (umask 077 && printf %s "$2" >"$1.$$")
  sync "$1.$$"
  mv "$1.$$" "$1"
}
