#!/bin/bash
# The guest's first process. The controller's root is mounted read-only; the folder that the
# guest was started in becomes /run/trial, and testbed/main.sh in it is run.
[ $$ = 1 ] || { echo "this runs only as the virtual lab's init" >&2; exit 2; }
export PATH=/run/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/sbin:/usr/local/bin LC_ALL=C TMPDIR=/run
export SHELL=/bin/bash # or each Bash would look its user up

mount_all() {
  busybox mount -t tmpfs run /run &&
    mkdir /run/{bin,trial,netns,sysctl} &&
    busybox mount -t hostfs -o /proc/self/cwd/. trial /run/trial &&
    busybox mount -t proc proc /proc &&
    busybox mount -t sysfs sys /sys &&
    busybox mount -t devtmpfs dev /dev &&
    busybox ln -s /proc/self/fd /dev/fd
}

# Keys such as net.core.wmem_max cannot be written from a namespace, except through a mount.
# shellcheck disable=SC2317 # main.sh calls this
share_sysctls() {
  local key
  for key; do
    [ -e "/proc/sys/${key//.//}" ] || continue
    : >"$LABCTL_MACHINE_SYSCTL/$key"
    busybox mount --bind "/proc/sys/${key//.//}" "$LABCTL_MACHINE_SYSCTL/$key"
  done
}

# For a trial with code that may spin.
# shellcheck disable=SC2317 # main.sh calls this
start_heartbeat() {
  busybox mv testbed/heartbeat /run
  busybox chmod +x /run/heartbeat
  /run/heartbeat testbed/heartbeat.txt &
}

# For a trial with programs that are not labctl's own.
# shellcheck disable=SC2317 # main.sh calls this
admit_programs() {
  busybox mv testbed/seeded_random /run
  export LD_PRELOAD=/run/seeded_random
  export LABCTL_PROGRAMS_PATH=${PATH#/run/bin:} # without labctl's altered iperf and ping
  busybox ln -s fd/0 /dev/stdin
  busybox ln -s fd/1 /dev/stdout
  busybox ln -s fd/2 /dev/stderr
  release_random_numbers
}

# Linux 6.1 credits itself no entropy here, so getrandom would wait for ever. The seed is enough.
# shellcheck disable=SC2317 # admit_programs calls this
release_random_numbers() {
  local bits
  read -r bits </proc/sys/kernel/random/entropy_avail
  [ "$bits" -ge 256 ] || python3 -I -S -c 'import fcntl, struct
RNDADDTOENTCNT = 0x40045201
fcntl.ioctl(0, RNDADDTOENTCNT, struct.pack("i", 256))' </dev/urandom
}

# Usage: run_phase PHASE TIMEOUT; on all $hosts at once, and back when all have ended.
# A host's T0 is $start_ns plus its own entry in $skews_ns.
# shellcheck disable=SC2154,SC2317 # main.sh sets the variables and calls this
run_phase() {
  local index starts=()
  for index in "${!hosts[@]}"; do starts+=("${hosts[index]}" $((start_ns + skews_ns[index]))); done
  /run/run_phase "$1" "$2" "${starts[@]}"
}

if mount_all && cd /run/trial; then
  export LABCTL_MACHINE_SYSCTL=/run/sysctl
  (
    set -e
    # shellcheck source=/dev/null
    [ ! -e modules/load.sh ] || . modules/load.sh # fitted.py writes it
    # shellcheck source=/dev/null
    . testbed/main.sh
    # A guest exits with 0 whatever happened in it, so only this file means success.
    : >testbed/finished
  )
fi
busybox poweroff -f
