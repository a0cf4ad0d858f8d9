# shellcheck shell=bash
# What a trial's scripts are written in. Raw output goes to raw/.
set -euo pipefail
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin

# The exit status in raw/PHASE.status is the phase's completion marker.
begin() {
  phase=$1
  trap 'echo $? >"raw/$phase.status"' EXIT
  # Without this, a phase that is killed would record the status of its last command.
  trap 'exit 124' HUP INT TERM
}

fail() {
  echo "$*" >&2
  exit 1
}

# Journals a command for restore to run. It is called before the change is made.
undo() {
  local command
  printf -v command '%q ' "$@"
  echo "$command" >>journal
}

# Runs the journal backwards. What fails stays in it, for the next attempt.
run_journal() {
  local commands=() failed=() index
  [ ! -s journal ] || mapfile -t commands <journal
  for ((index = ${#commands[@]} - 1; index >= 0; index--)); do
    echo "${commands[index]}"
    eval "${commands[index]}" || failed=("${commands[index]}" "${failed[@]}")
  done
  : >journal
  [ ${#failed[@]} -gt 0 ] || return 0
  printf '%s\n' "${failed[@]}" >journal
  fail "could not undo: ${failed[*]}"
}

skip() { echo "$*" >>raw/skipped; }

as_root() { if [ $EUID = 0 ]; then "$@"; else skip "$*"; fi; }

## Settings: each records the old value, applies the new one and reads it back.

# Sets $value, with single spaces between its words.
read_value() {
  local words=()
  read -ra words <"$1" || true
  value=${words[*]}
}

write_value() { echo "$2" >"$1"; }

set_value() {
  local name=$1 file=$2 wanted=$3
  read_value "$file" 2>/dev/null
  [ "$value" != "$wanted" ] || return 0
  [ -w "$file" ] || { skip "$name = $wanted (it is ${value:-absent})" && return; }
  undo write_value "$file" "$value"
  write_value "$file" "$wanted" || fail "the kernel refused '$wanted' for $name"
  read_value "$file"
  [ "$value" = "$wanted" ] || fail "$name reads back as '$value', not '$wanted'"
}

# A host that is a network namespace finds machine-wide keys in $LABCTL_MACHINE_SYSCTL.
set_sysctl() {
  local file=/proc/sys/${1//.//}
  [[ -w $file || ! -v LABCTL_MACHINE_SYSCTL ]] || file=$LABCTL_MACHINE_SYSCTL/$1
  set_value "$1" "$file" "$2"
}

set_mtu() { set_value "the MTU of $1" "/sys/class/net/$1/mtu" "$2"; }

# Many NICs drop their link for some seconds when the MTU or an offload changes.
await_carrier() {
  local tries
  for ((tries = 0; tries < 300; tries++)); do
    read_value "/sys/class/net/$1/carrier" 2>/dev/null
    [ "$value" != 1 ] || return 0
    pause 0.1
  done
  fail "$1 has no link; check its cable, and that it is up"
}

# If it does not load, the trial fails here rather than run on another algorithm.
load_algorithm() {
  read_value /proc/sys/net/ipv4/tcp_available_congestion_control
  [[ " $value " == *" $1 "* ]] || modprobe "tcp_$1" || fail "this kernel cannot load tcp_$1"
}

set_txqueuelen() { set_value "txqueuelen of $1" "/sys/class/net/$1/tx_queue_len" "$2"; }

# Usage: set_offloads DEVICE NAME LONG_NAME on|off ...
set_offloads() {
  local device=$1 features
  shift
  features=$(ethtool -k "$device")
  while [ $# -gt 0 ]; do
    if [[ $features == *$'\n'"$2: $3"* ]]; then
      :
    elif [ $EUID != 0 ]; then
      skip "$1 $3"
    else
      undo ethtool -K "$device" "$1" "$([ "$3" = on ] && echo off || echo on)"
      ethtool -K "$device" "$1" "$3" || true
      features=$(ethtool -k "$device")
      [[ $features == *$'\n'"$2: $3"* ]] || fail "$device cannot turn $1 $3"
    fi
    shift 3
  done
}

# Usage: find_qdisc DEVICE root|ingress; sets $present. Older tc cannot select it by itself.
find_qdisc() {
  local all line
  present=
  all=$(tc qdisc show dev "$1")
  while read -r line; do
    [[ $line != *" $2 "* && $line != *" $2" ]] || present=$line
  done <<<"$all"
}

# Usage: add_qdisc DEVICE root|ingress ...; it fails rather than replace somebody's own qdisc.
add_qdisc() {
  local present
  find_qdisc "$1" "$2"
  if [[ -z $present || $present == "qdisc "*" 0: "* ]]; then
    undo delete_qdisc "$1" "$2"
  elif [[ $present =~ ^qdisc\ pfifo\ .*limit\ ([0-9]+)p ]]; then
    undo tc qdisc replace dev "$1" root pfifo limit "${BASH_REMATCH[1]}"
  else
    fail "$1 has a qdisc that labctl could not put back ($present); run: tc qdisc del dev $1 $2"
  fi
  tc qdisc replace dev "$@"
}

# Usage: set_qdisc DEVICE KIND [TXQUEUELEN]; one that is already so, as after provision, is kept.
set_qdisc() {
  local present limit=()
  find_qdisc "$1" root
  read_value "/sys/class/net/$1/tx_queue_len"
  [ "$2" != pfifo ] || limit=(limit "${3:-$value}")
  [[ $present == "qdisc $2 "*"${limit[*]}${limit[*]:+p}"* ]] ||
    as_root add_qdisc "$1" root "$2" "${limit[@]}"
}

delete_qdisc() {
  local present
  tc qdisc del dev "$1" "$2" 2>/dev/null && return
  [ -e "/sys/class/net/$1" ] || return 0
  find_qdisc "$1" "$2"
  [[ -z $present || $present == "qdisc "*" 0: "* ]]
}

add_link() {
  undo delete_link "$1"
  ip link add name "$1" up type "$2"
}

delete_link() { [ ! -e "/sys/class/net/$1" ] || ip link del dev "$1"; }

## Processes

# Usage: start NAME SECONDS COMMAND...; it ends by itself after that long.
start() {
  local name=$1
  shift
  undo stop "$name"
  timeout -k 2 "$@" </dev/null >"raw/$name" 2>"raw/$name.err" &
  echo $! >"$name.pid"
}

# The folder tells our process from another that has got its number since.
running() { [ -s "$1.pid" ] && read -r pid <"$1.pid" && [ "/proc/$pid/cwd" -ef . ]; }

# Sleeps roughly, but without starting a program, which is slow in the virtual lab.
pause() {
  [ -v silence ] || exec {silence}<> <(:)
  read -rt "$1" -u "$silence" || true
}

# Usage: stop NAME [LINES]; with LINES, it is killed as soon as it has printed that many.
stop() {
  local lines
  ! running "$1" || kill "$pid" 2>/dev/null || true
  while running "$1"; do
    if [ $# = 2 ] && mapfile -t lines <"raw/$1" && [ ${#lines[@]} -ge "$2" ]; then
      kill -KILL -- "-$pid" 2>/dev/null || true
    fi
    pause 0.02
  done
}

# Usage: await NAME TEST...; returns once the test passes.
await() {
  local name=$1 tries
  shift
  for ((tries = 0; tries < 500; tries++)); do
    pause 0.02
    running "$name" || fail "$name ended at once: $(<"raw/$name.err")"
    if "$@"; then return; fi
  done
  fail "$name did not get ready: $(<"raw/$name.err")"
}

listening() { [ -n "$(ss -Hltn "sport = :$1")" ]; }

has_said() { [[ $(<"raw/$1.err") == *"$2"* ]]; }

# Usage: start_at OFFSET_NS NAME SECONDS COMMAND...; waits for T0 + OFFSET_NS, then for the
# command. How late it started, in nanoseconds, goes to raw/NAME.late.
start_at() {
  local due=$((T0 + $1)) left
  shift
  left=$((due - $(date +%s%N)))
  if [ $left -gt 0 ]; then
    printf -v left '%d.%09d' $((left / 1000000000)) $((left % 1000000000))
    sleep "$left"
  fi
  start "$@"
  echo $(($(date +%s%N) - due)) >"raw/$1.late"
  wait $! || true
}
