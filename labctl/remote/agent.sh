# shellcheck shell=bash
# Sent to a host with every request. $folder/lease holds the lease, the current trial, and in
# kept/ the journal of the changes that last from one trial to the next.
# Each request may be made twice, since the connection may drop before its answer arrives.
: "${folder:?}" "${token:?}"
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin
umask 022

refuse() {
  echo "$*"
  exit 1
}

# Several people's accounts may share the folder; root must not trust one that another owns.
lock_folder() {
  # shellcheck disable=SC2174 # only the last folder is to be shared
  [ -d "$folder" ] || mkdir -p -m 1777 "$folder" || refuse "cannot make $folder; set labctl_folder"
  [[ -k $folder && ! -L $folder ]] || refuse "labctl did not make $folder; move it, or set labctl_folder"
  [[ $EUID != 0 || -O $folder ]] || chown 0:0 "$folder" || exit 1
  cd "$folder" && exec 9<. && flock 9 || exit 1
}

read_lease() {
  printf -v now '%(%s)T' -1
  lease_token='' expires=0 holder=''
  [ ! -s lease/record ] || read -r lease_token expires holder <lease/record
}

# Usage: restore trial|kept; ends its phases, and runs its journal.
restore() (
  [[ -O lease && -s lease/$1/restore.sh ]] || exit 0
  cd "lease/$1" || exit 1
  # shellcheck source=/dev/null
  . ./lib.sh
  for phase in prepare probe arm go collect restore; do stop "phase-$phase"; done
  [ ! -s journal ] || timeout 120 bash restore.sh 9<&- </dev/null
)

end_lease() {
  local failed=
  restore trial || failed=yes
  restore kept && [ -z "$failed" ] && rm -rf lease
}

restore_links() { enter_lease && restore trial && restore kept; }

# It starts no program while it waits, so as not to disturb a trial.
watch_lease() {
  exec 8<> <(:)
  cd "$folder" || exit 1
  read_lease
  while [ "$lease_token" = "$token" ]; do
    read -rt 1 -u 8
    read_lease
    [[ $lease_token != "$token" ]] || ((now >= expires)) || continue
    # Look again under the lock, since it may just be being renewed.
    lock_folder
    read_lease
    [[ $lease_token != "$token" ]] || ((now < expires)) || { end_lease || return; }
    exec 9<&-
  done
}

show_lease() {
  cd "$folder" 2>/dev/null || return 0
  read_lease
  ((now >= expires)) || echo "held $((expires - now)) $lease_token $holder"
  [[ ! -s lease/trial/journal && ! -s lease/kept/journal ]] || echo "unrestored"
}

# Usage: hold SECONDS HOLDER [TOKEN_TO_DISPLACE]; takes the lease or extends it.
hold() {
  lock_folder
  read_lease
  if [[ $lease_token != "$token" && $lease_token != "${3:-}" ]] && ((now < expires)); then
    echo "held $((expires - now)) $lease_token $holder"
  else
    write_lease "$1" "$2"
  fi
}

# Usage: renew SECONDS HOLDER BOOT_ID; under the lock, so that nobody ends the lease in between.
renew() {
  lock_folder
  require_lease "$3"
  write_lease "$1" "$2"
}

write_lease() {
  if [ "$lease_token" != "$token" ]; then
    # Tells its holder why. A link holds the text, since writing a file could follow another's link.
    [[ -z $lease_token || ($EUID != 0 && ! -O lease) ]] || ln -sfT "$lease_token $2" ended 2>/dev/null
    end_lease || refuse "an earlier run's changes could not be undone; see $folder/lease/*/journal"
    mkdir lease || refuse "cannot write in $folder; set labctl_folder"
    { declare -p folder token && declare -f && echo watch_lease; } >lease/watch.sh
    expires=0
  fi
  ((expires > now + $1)) || expires=$((now + $1))
  # Renamed, since it is read without the lock.
  echo "$token $expires $2" >lease/record.new && mv lease/record.new lease/record || exit 1
  # Also after a reboot.
  setsid flock -n lease/watch.sh bash lease/watch.sh 9<&- </dev/null &>/dev/null &
  exec 9<&-
}

release() {
  lock_folder
  read_lease
  [ "$lease_token" != "$token" ] || end_lease
}

boot_id() { cat /proc/sys/kernel/random/boot_id; }

# Usage: require_lease BOOT_ID; given the boot in which it was last held, a lease that a reboot
# has wiped still counts.
require_lease() {
  local ended=
  cd "$folder" 2>/dev/null || cd / || exit 1
  read_lease
  [ ! -L ended ] || ended=$(readlink ended)
  [ "${ended%% *}" != "$token" ] ||
    refuse "this run's lease was ended by ${ended#* }; when the host is free, go on with --resume"
  [[ $lease_token == "$token" || (-z $lease_token && -n $1 && $1 != "$(boot_id)") ]] ||
    refuse "the lease ran out, and the host restored itself"
}

enter_lease() { require_lease ""; }

# Usage: deploy ID KILOBYTES BASE64_TAR
deploy() {
  local free
  enter_lease
  [ ! -e "lease/trial/$1" ] || return 0
  restore trial || refuse "the last trial's changes could not be undone; run: labctl restore"
  rm -rf lease/trial
  free=$(stat -f -c '%a * %S / 1024' .)
  ((free >= $2)) || refuse "$folder has $((free / 1024)) MiB free, and the trial may need $(($2 / 1024))"
  mkdir lease/trial && base64 -d <<<"$3" | tar -C lease/trial --no-same-owner -xmz && : >"lease/trial/$1"
}

# Usage: run_phase PHASE TIMEOUT [T0]; detached, so that it outlives the connection.
run_phase() {
  local pid status=timeout
  enter_lease
  cd lease/trial || exit 1
  if [ -s "phase-$1.pid" ]; then
    read -r pid <"phase-$1.pid"
    while [ "/proc/$pid/cwd" -ef . ]; do sleep 0.1; done
  else
    LABCTL_KEPT=$folder/lease/kept setsid timeout -k 2 "$2" bash "$1.sh" "${@:3}" </dev/null &>"raw/$1.log" &
    echo $! >"phase-$1.pid"
    wait $! || [ -s "raw/$1.status" ] || echo 124 >"raw/$1.status"
  fi
  [ ! -s "raw/$1.status" ] || read -r status <"raw/$1.status"
  echo "status $status"
}

send_raw_files() {
  enter_lease
  tar -C lease/trial/raw -c . 2>/dev/null
}
