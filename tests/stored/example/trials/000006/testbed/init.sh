#!/bin/bash
# The guest's first process. The controller's root is mounted read-only; the folder that the
# guest was started in becomes /run/trial, and testbed/main.sh in it is run.
[ $$ = 1 ] || { echo "this runs only as the virtual lab's init" >&2; exit 2; }
export PATH=/run/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C TMPDIR=/run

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

# Usage: run_phase PHASE TIMEOUT; on all $hosts at once, and back when all have ended.
# A host's T0 is $start_ns plus its own entry in $skews_ns.
# shellcheck disable=SC2154,SC2317 # main.sh sets the variables and calls this
run_phase() {
  local index folder pid pids=() status=0
  for index in "${!hosts[@]}"; do
    folder=hosts/${hosts[index]}
    ip netns exec "${hosts[index]}" timeout "$2" bash "$folder/$1.sh" \
      $((start_ns + skews_ns[index])) </dev/null &>"$folder/raw/$1.log" &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid" || status=1; done
  return $status
}

if mount_all && cd /run/trial; then
  export LABCTL_MACHINE_SYSCTL=/run/sysctl
  (
    set -e
    # shellcheck source=/dev/null
    . testbed/main.sh
    # A guest exits with 0 whatever happened in it, so only this file means success.
    : >testbed/finished
  )
fi
busybox poweroff -f
