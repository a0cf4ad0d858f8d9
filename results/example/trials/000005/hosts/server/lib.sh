# shellcheck shell=bash
# What a trial's scripts are written in. Raw output goes to raw/.
set -euo pipefail
# Before Bash 4.4, an empty array counts as unset.
((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)) || set +u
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
  echo "$command" >>"${journal_folder:-.}/journal"
}

# Usage: lasting COMMAND...; for a change that may cost the link half a minute. Where the testbed
# names a folder in $LABCTL_KEPT, it is journalled there, and so stays for the following trials.
lasting() {
  local journal_folder=${LABCTL_KEPT:-.}
  "$@"
}

# Usage: keep_if_same DIGEST; undoes the lasting changes, unless this trial asks for the same ones.
keep_if_same() {
  [ -v LABCTL_KEPT ] || return 0
  read_value "$LABCTL_KEPT/digest" 2>/dev/null
  [ "$value" != "$1" ] || return 0
  mkdir -p "$LABCTL_KEPT/raw"
  cp ./*.sh "$LABCTL_KEPT" # so that it can be restored as a trial is
  (cd "$LABCTL_KEPT" && run_journal)
  echo "$1" >"$LABCTL_KEPT/digest"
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

# Like cat, without starting a program, which is slow in the virtual lab.
show() {
  local file lines
  for file; do
    mapfile lines <"$file"
    printf %s "${lines[@]}"
  done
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

# Unlike tuning, an algorithm's parameter is never skipped.
set_parameter() {
  local file=/proc/sys/${1//.//}
  [ -e "$file" ] || fail "this kernel has no $1; run labctl provision"
  read_value "$file"
  [[ $value == "$2" || -w $file ]] || fail "setting $1 needs root; allow sudo without a password"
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

# Usage: insist SECONDS COMMAND...; repeats it for that long, until it succeeds.
insist() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || return 1
    pause 0.2
  done
}

# If it does not load, the trial fails here rather than run on another algorithm.
load_algorithm() {
  read_value /proc/sys/net/ipv4/tcp_available_congestion_control
  [[ " $value " == *" $1 "* ]] || load_module "tcp_$1"
}

load_module() {
  modprobe "$1" ||
    fail "this kernel cannot load $1; install kernel-modules-extra (RHEL) or linux-modules-extra (Ubuntu)"
}

load_sctp() { [ -e /proc/net/sctp ] || load_module sctp; }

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

# Usage: split_udp_batches DEVICE; a virtual interface would pass a program's batch of datagrams on
# whole, and a queue would then count it and lose it as one packet.
split_udp_batches() {
  [[ $(ethtool -k "$1") == *$'\ntx-udp-segmentation: on'* ]] || return 0
  set_offloads "$1" tx-udp-segmentation tx-udp-segmentation off
  await_carrier "$1"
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

# Usage: start_confined NAME SECONDS COMMAND...; for tcpdump, which AppArmor lets write only to
# files that are named like captures. Its errors get their usual name once it has stopped.
start_confined() {
  ln -sf "../$1.err.pcap" "raw/$1.err"
  undo rename_errors "$1"
  start "$@"
}

rename_errors() { [ ! -e "$1.err.pcap" ] || { rm -f "raw/$1.err" && mv "$1.err.pcap" "raw/$1.err"; }; }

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
  [ -s "$1.pid" ] || return 0
  ! running "$1" || kill "$pid" 2>/dev/null || true
  while running "$1"; do
    if [ $# = 2 ] && mapfile -t lines <"raw/$1" && [ ${#lines[@]} -ge "$2" ]; then
      kill -KILL -- "-$pid" 2>/dev/null || true
    fi
    pause 0.02
  done
  end_group "$pid"
}

# GNU's timeout passes a signal on and waits. That of uutils may die of it, and leave its program.
end_group() {
  local tries
  group_lives "$1" || return 0
  kill -- "-$1" 2>/dev/null || true
  for ((tries = 0; tries < 100; tries++)); do
    pause 0.02
    group_lives "$1" || return 0
  done
  kill -KILL -- "-$1" 2>/dev/null || true
}

# A signal reaches zombies too, but they have no folder.
group_lives() {
  local process stat group
  kill -0 -- "-$1" 2>/dev/null || return 1
  for process in /proc/[0-9]*; do
    [ "$process/cwd" -ef . ] || continue
    read -r stat 2>/dev/null <"$process/stat" || continue
    read -r _ _ group _ <<<"${stat##*) }"
    [ "$group" != "$1" ] || return 0
  done
  return 1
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

await_end() { while running "$1"; do pause 0.2; done; }

# Usage: await_program NAME TITLE; its supervisor gets ready, or ends and says why.
await_program() {
  local said=()
  until pause 0.02 && has_said "$1" ready; do
    ! running "$1" || continue
    [ ! -s "raw/$1.log" ] || mapfile -t said < <(tail -n 5 "raw/$1.log" | tail -c 500 | tr '\0-\11\13-\37' ' ')
    fail "$2 $(tail -n 1 "raw/$1.err"); it said: ${said[*]:-nothing}"
  done
}

# Usage: clear_after_program NAME; its supervisor ends all its processes, unless that is killed.
clear_after_program() {
  local process
  for process in /proc/[0-9]*; do
    [ ! "$process/cwd" -ef "$1.work" ] || kill -KILL "${process#/proc/}" 2>/dev/null || true
  done
  rm -rf "$1.work"
}

listening() { [ -n "$(ss -Hltn "sport = :$1")" ]; }

has_said() { [[ $(<"raw/$1.err") == *"$2"* ]]; }

# Sets $now, in microseconds since 1970; since Bash 5, without starting a program.
read_clock() {
  now=${EPOCHREALTIME:-$(date +%s.%6N)}
  now=${now//[!0-9]/}
}

# Usage: wait_until OFFSET_NS; counted from T0.
wait_until() {
  local due=$(((T0 + $1) / 1000)) now left
  while read_clock && left=$((due - now)) && ((left > 0)); do
    ((left < 50000)) || left=$((left * 9 / 10)) # a long pause overshoots
    pause_microseconds "$left"
  done
}

pause_microseconds() {
  local seconds
  (($1 > 0)) || return 0
  printf -v seconds '%d.%06d' $(($1 / 1000000)) $(($1 % 1000000))
  pause "$seconds"
}

# Usage: record_lateness OFFSET_NS NAME; in nanoseconds, to raw/NAME.late.
record_lateness() {
  local now
  read_clock
  echo $(((now - (T0 + $1) / 1000) * 1000)) >"raw/$2.late"
}

# Usage: record_usage NAME; the interfaces' and CPUs' counters and the time, starting no program.
record_usage() {
  local now devices cpus
  mapfile -t devices </proc/net/dev
  mapfile -t cpus </proc/stat
  read_clock
  printf '%s\n' "${devices[@]}" "${cpus[@]/#intr */}" "$now" >"raw/$1"
}

# Usage: wait_after_traffic NANOSECONDS; counted from the last record_usage, if the trial got so far.
wait_after_traffic() {
  local lines T0
  [ -s raw/usage-end ] || return 0
  mapfile -t lines <raw/usage-end
  T0=$((lines[${#lines[@]} - 1] * 1000))
  wait_until "$1"
}

# Also settles whether this trial's listings are taken in JSON. Asked for JSON, an older tc still
# prints some kinds of qdisc as text. That shows as a space, which its JSON never has.
record_first_qdiscs() {
  local listed
  tc -s qdisc show >raw/qdiscs-before
  listed=$(tc -json -s qdisc show 2>/dev/null) || true
  [[ $listed != \[*\] || $listed == *' '* ]] || echo "$listed" >raw/qdiscs-before.json
}

tc_has_json() { [ -e raw/qdiscs-before.json ]; }

# Usage: record_qdiscs NAME; as text for people and, if tc can, as JSON for labctl.
record_qdiscs() {
  tc -s qdisc show >"raw/$1"
  if tc_has_json; then tc -json -s qdisc show >"raw/$1.json"; fi
}

# Usage: sample_queue DEVICE OFFSET_NS...; its qdiscs' counters at those times, by one tc.
sample_queue() {
  local options=(-s)
  if tc_has_json; then options+=(-json); fi
  ask_for_samples "$@" 3>"raw/queue-$1.times" | tc "${options[@]}" -batch - >"raw/queue-$1"
}

# When it asked goes to descriptor 3. Linux lets a sleep end with any other timer within its slack,
# such as a packet's, and the samples would then find a queue too often. A short sleep has least.
ask_for_samples() {
  local device=$1 offset now asked=()
  shift
  echo 1 2>/dev/null >"/proc/$BASHPID/timerslack_ns" || true
  read_clock
  for offset; do
    pause_microseconds $((((T0 + offset) / 1000 - now) * 997 / 1000))
    wait_until "$offset"
    echo "qdisc show dev $device"
    read_clock
    asked+=($((now - T0 / 1000)))
  done
  printf '%s\n' "${asked[@]}" >&3
}

# Usage: epoch OFFSET_NS; sets $moment to that time, in seconds since 1970.
epoch() {
  local micros=$(((T0 + $1) / 1000))
  # shellcheck disable=SC2034 # the trial's scripts read it
  printf -v moment '%d.%06d' $((micros / 1000000)) $((micros % 1000000))
}

# Usage: start_at OFFSET_NS NAME SECONDS COMMAND...; waits for its time, then for the command.
start_at() {
  wait_until "$1"
  start "${@:2}"
  record_lateness "$1" "$2"
  wait $! || true
}

# shellcheck shell=bash
# Settings of a NIC and of the CPUs that serve it. Trials, provisioning and the check before a run
# all use these functions, and each defines the three that they call:
#   skip TEXT                        the host has no such hardware, or only not its $part
#   fail TEXT                        it has, but cannot take the value; does not return
#   may_change WHAT OLD NEW UNDO...  comes before each change, and is false if none is to be made
# Nothing is written that is already so, since many drivers reset their link at every write.
# $LABCTL_ROOT, where set, stands for the root that has /sys and /proc/irq.

## Rings, coalescing and pause frames

# Usage: read_ethtool DEVICE ring|coalesce|pause; fills the caller's `found`, by the names that
# ethtool takes, with max-rx and max-tx for rings. What the driver lacks is left out.
read_ethtool() {
  local name first second prefix=
  found=()
  while IFS=: read -r name first second; do
    first=${first//[[:space:]]/} name=${name,,}
    case $name in
      "pre-set maximums") prefix=max- ;;
      "current hardware settings") prefix= ;;
      "adaptive rx") found["adaptive-rx"]=${first%TX} found["adaptive-tx"]=${second//[[:space:]]/} ;;
      ?*) found[$prefix${name/autonegotiate/autoneg}]=$first ;;
    esac
  done <<<"$(ethtool "--show-$2" "$1" 2>/dev/null)"
  for name in "${!found[@]}"; do [[ ${found[$name]} != n/a ]] || found[$name]=; done
}

# Usage: write_ethtool DEVICE GROUP NAME VALUE...; safe twice.
write_ethtool() {
  local device=$1 option=--${2/ring/set-ring} differing=()
  local -A found
  read_ethtool "$1" "$2"
  shift 2
  while [ $# -gt 0 ]; do
    [ "${found[$1]:-}" = "$2" ] || differing+=("$1" "$2")
    shift 2
  done
  [ ${#differing[@]} = 0 ] || ethtool "$option" "$device" "${differing[@]}"
}

# Usage: plan_ethtool WHAT NAME VALUE...; from `found`, fills the caller's `old` and `new`.
plan_ethtool() {
  local what=$1
  shift
  old=() new=()
  while [ $# -gt 0 ]; do
    if [ -z "${found[$1]:-}" ]; then
      part=$1 skip "$what: $1 (the driver has no such setting)"
    elif [ "${found[$1]}" != "$2" ]; then
      old+=("$1" "${found[$1]}") new+=("$1" "$2")
    fi
    shift 2
  done
}

# Usage: verify_ethtool WHAT DEVICE GROUP SAID NAME VALUE...
verify_ethtool() {
  local what=$1 said=${4##*: }
  read_ethtool "$2" "$3"
  shift 4
  while [ $# -gt 0 ]; do
    [ "${found[$1]:-}" = "$2" ] ||
      fail "$what: $1 reads back as '${found[$1]:-}', not '$2'${said:+ ($said)}; choose another value"
    shift 2
  done
}

# Usage: set_ethtool WHAT DEVICE GROUP NAME VALUE...; `found` must be fresh.
set_ethtool() {
  local old new said
  plan_ethtool "$1" "${@:4}"
  [ ${#new[@]} -gt 0 ] || return 0
  may_change "$1" "${old[*]}" "${new[*]}" write_ethtool "$2" "$3" "${old[@]}" || return 0
  said=$(write_ethtool "$2" "$3" "${new[@]}" 2>&1) || true
  verify_ethtool "$1" "$2" "$3" "$said" "${new[@]}"
}

# Usage: set_rings DEVICE rx|tx SIZE|max...
set_rings() {
  local device=$1 what="the rings of $1" most wanted=()
  local -A found
  read_ethtool "$device" ring
  [ -n "${found[rx]:-}${found[tx]:-}" ] || { skip "$what (it has none)" && return; }
  shift
  while [ $# -gt 0 ]; do
    most=${found[max-$1]:-0}
    ((${2/max/0} <= most)) || fail "the $1 ring of $device holds $most at most, not $2; write max"
    wanted+=("$1" "${2/max/$most}")
    shift 2
  done
  set_ethtool "$what" "$device" ring "${wanted[@]}"
}

# Usage: set_coalescing DEVICE NAME VALUE...
set_coalescing() {
  local device=$1 what="the coalescing of $1" modes=() numbers=()
  local -A found
  read_ethtool "$device" coalesce
  [ ${#found[@]} -gt 0 ] || { skip "$what (it has none)" && return; }
  shift
  while [ $# -gt 0 ]; do
    if [[ $1 == adaptive-* ]]; then modes+=("$1" "$2"); else numbers+=("$1" "$2"); fi
    shift 2
  done
  # Apart, since Intel's drivers take no number while they adapt, and so also on the way back.
  [ ${#modes[@]} = 0 ] || set_ethtool "$what" "$device" coalesce "${modes[@]}"
  [ ${#numbers[@]} = 0 ] || set_ethtool "$what" "$device" coalesce "${numbers[@]}"
}

# Usage: set_pause_frames DEVICE rx|tx on|off...
set_pause_frames() {
  local device=$1 what="the pause frames of $1" old new said
  local -A found
  read_ethtool "$device" pause
  [ -n "${found[rx]:-}" ] || { skip "$what (it has none)" && return; }
  plan_ethtool "$what" "${@:2}"
  [ ${#new[@]} -gt 0 ] || return 0
  may_change "$what" "${old[*]}" "${new[*]}" write_ethtool "$device" pause \
    autoneg "${found[autoneg]}" rx "${found[rx]}" tx "${found[tx]}" || return 0
  # Some drivers ignore rx and tx while they negotiate, and others refuse to stop negotiating.
  said=$({ write_ethtool "$device" pause autoneg off "${new[@]}" ||
    write_ethtool "$device" pause "${new[@]}"; } 2>&1) || true
  verify_ethtool "$what" "$device" pause "$said" "${@:2}"
}

## The sizes of bundles of packets

# Usage: read_link_limits DEVICE; fills the caller's `found` with gso_max_size and its like.
read_link_limits() {
  local listing
  found=()
  listing=$(ip -d link show dev "$1")
  while [[ $listing =~ \ ([gt][sr]o_[a-z0-9_]+)\ ([0-9]+)(.*) ]]; do
    found[${BASH_REMATCH[1]}]=${BASH_REMATCH[2]} listing=${BASH_REMATCH[3]}
  done
}

# Usage: set_link_limit DEVICE NAME VALUE; `found` must be fresh.
set_link_limit() {
  local for_ipv4=${2/_max_size/_ipv4_max_size} old=("$2" "${found[$2]}") said
  [ "${found[$2]}" != "$3" ] || return 0
  # A size of up to 64 KiB is copied to IPv4's own.
  [[ $for_ipv4 == "$2" || -z ${found[$for_ipv4]:-} ]] || old+=("$for_ipv4" "${found[$for_ipv4]}")
  may_change "$2 of $1" "${found[$2]}" "$3" ip link set dev "$1" "${old[@]}" || return 0
  said=$(ip link set dev "$1" "$2" "$3" 2>&1) || true
  read_link_limits "$1"
  [ "${found[$2]}" = "$3" ] || fail "$2 of $1 reads back as '${found[$2]}', not '$3' ($said)"
}

# Usage: set_bundle_size DEVICE gso|gro BYTES 4|6; for that version of IP.
set_bundle_size() {
  local name=$2_max_size most=65536
  local -A found
  read_link_limits "$1"
  [ -n "${found[$name]:-}" ] || { skip "$name of $1 (Linux or iproute2 is too old)" && return; }
  [[ $2 != gso || ${found[gso_max_segs]} != 1 ]] ||
    { skip "$name of $1 (it sends one packet at a time)" && return; }
  [[ $2 != gso ]] || (($3 <= ${found[tso_max_size]:-$most})) ||
    fail "$1 takes a $name of ${found[tso_max_size]:-$most} at most, not $3; lower it"
  if [[ $4 == 4 && -n ${found[$2_ipv4_max_size]:-} ]]; then
    name=$2_ipv4_max_size
  elif [ "$4" = 4 ] && (($3 > most)); then
    skip "$name of $1 for IPv4 (above $most, that needs Linux and iproute2 6.3)"
    return
  fi
  set_link_limit "$1" "$name" "$3"
}

## Pacing: one fq at the root, which its handle marks as labctl's

PACED_HANDLE=fa57:

# Usage: read_pacing DEVICE; sets $paced to the rate in bytes a second, or to 0.
read_pacing() {
  local pattern="\"handle\":\"$PACED_HANDLE\"[^}]*\"maxrate\":([0-9]+)"
  paced=0
  # shellcheck disable=SC2034 # for the caller
  [[ ! $(tc -json qdisc show dev "$1") =~ $pattern ]] || paced=${BASH_REMATCH[1]}
}

# Usage: write_pacing DEVICE BYTES_A_SECOND
write_pacing() {
  if [ "$2" = 0 ]; then
    tc qdisc del dev "$1" root
  else
    tc qdisc replace dev "$1" root handle $PACED_HANDLE fq maxrate $(($2 * 8))bit
  fi
}

## CPUs

# Usage: write_files FILE TEXT...; safe twice. An interrupt's file goes when its driver frees it.
write_files() {
  local status=0
  while [ $# -gt 0 ]; do
    [[ ! -e $1 || $(<"$1") == "$2" ]] || echo "$2" >"$1" || status=1
    shift 2
  done
  return $status
}

# Usage: set_files WHAT SUMMARY FILE TEXT...
set_files() {
  local what=$1 summary=$2 text old=() new=() index
  shift 2
  while [ $# -gt 0 ]; do
    read -r text <"$1"
    [ "$text" = "$2" ] || old+=("$1" "$text") new+=("$1" "$2")
    shift 2
  done
  [ ${#new[@]} -gt 0 ] || return 0
  may_change "$what" "${old[1]}" "$summary" write_files "${old[@]}" || return 0
  write_files "${new[@]}" 2>/dev/null || true
  for ((index = 0; index < ${#new[@]}; index += 2)); do
    read -r text <"${new[index]}"
    [ "$text" = "${new[index + 1]}" ] ||
      fail "the kernel refused '${new[index + 1]}' for ${new[index]}; leave $what out of the tuning"
  done
}

# Usage: set_governor NAME
set_governor() {
  local policy offered wanted=()
  for policy in "${LABCTL_ROOT:-}"/sys/devices/system/cpu/cpufreq/policy*; do
    # That of a CPU which is offline cannot be read.
    read -r offered 2>/dev/null <"$policy/scaling_available_governors" || continue
    [[ " $offered " == *" $1 "* ]] || fail "the CPUs have no governor $1; choose from: $offered"
    wanted+=("$policy/scaling_governor" "$1")
  done
  [ ${#wanted[@]} -gt 0 ] || { skip "the governor (Linux does not set these CPUs' speed)" && return; }
  set_files "the governor" "$1" "${wanted[@]}"
}

# Usage: each_cpu LIST; fills the caller's `cpus` from a list such as 0-3,8.
each_cpu() {
  local span cpu
  cpus=()
  for span in ${1//,/ }; do
    for ((cpu = 10#${span%-*}; cpu <= 10#${span#*-}; cpu++)); do cpus+=("$cpu"); done
  done
}

# Usage: find_card DEVICE; sets $card to its folder on the PCI bus, which virtio has one level up.
find_card() {
  for card in "${LABCTL_ROOT:-}/sys/class/net/$1"/device{,/..}; do
    [ ! -e "$card/local_cpulist" ] || return 0
  done
  return 1
}

# Usage: choose_cpus WHAT DEVICE near|LIST; fills the caller's `cpus`. If there is no choice to
# make, it is false and gives them all.
choose_cpus() {
  local list=$3 card online usable cpu
  read -r online <"${LABCTL_ROOT:-}/sys/devices/system/cpu/online"
  each_cpu "$online"
  usable=" ${cpus[*]} "
  [ ${#cpus[@]} -gt 1 ] || { skip "$1 (there is only one CPU)" && return 1; }
  if [ "$list" = near ]; then
    find_card "$2" && read -r list <"$card/local_cpulist" || list=
    [ -n "$list" ] || { skip "$1 ($2 is on no card that has CPUs near it)" && return 1; }
  fi
  each_cpu "$list"
  for cpu in "${cpus[@]}"; do
    [[ $usable == *" $cpu "* ]] || fail "there is no CPU $cpu for $1; choose from $online"
  done
}

irqbalance_runs() { grep -qsx irqbalance "${LABCTL_ROOT:-}"/proc/[0-9]*/comm /dev/null; }

# Usage: set_irq_cpus DEVICE near|LIST; each interrupt gets one of those CPUs, in turn.
set_irq_cpus() {
  local what="the interrupts of $1" card cpus irq file files=() wanted=() index
  if find_card "$1"; then
    for irq in "$card"/msi_irqs/*; do
      file=${LABCTL_ROOT:-}/proc/irq/${irq##*/}/smp_affinity_list
      [ ! -e "$file" ] || files+=("$file")
    done
  fi
  [ ${#files[@]} -gt 0 ] || { skip "$what (it has none of its own)" && return; }
  choose_cpus "$what" "$1" "$2" || return 0
  ! irqbalance_runs ||
    fail "irqbalance would move $what again; run: systemctl disable --now irqbalance"
  for index in "${!files[@]}"; do wanted+=("${files[index]}" "${cpus[index % ${#cpus[@]}]}"); done
  set_files "$what" "$2" "${wanted[@]}"
}

# shellcheck shell=bash
# A trial's side of the role test_network's hardware.sh, and its record of the NICs.

may_change() {
  [ $EUID = 0 ] || { skip "$1 = $3 (it is $2)" && return 1; }
  undo "${@:4}"
}

# Takes away the pacing that provisioning left, so that the trial's own qdisc can take its place.
stop_pacing() {
  local paced
  read_pacing "$1"
  [ "$paced" != 0 ] || return 0
  may_change "the pacing of $1" $((paced * 8))bit none write_pacing "$1" "$paced" || return 0
  write_pacing "$1" 0
}

# Usage: set_pacing DEVICE BYTES_A_SECOND
set_pacing() {
  local paced
  read_pacing "$1"
  [ "$paced" != "$2" ] || return 0
  [ $EUID = 0 ] || { skip "the pacing of $1" && return; }
  stop_pacing "$1"
  add_qdisc "$1" root handle "$PACED_HANDLE" fq maxrate $(($2 * 8))bit
  read_pacing "$1"
  [ "$paced" = "$2" ] || fail "the pacing of $1 reads back as $((paced * 8))bit, not $(($2 * 8))bit"
}

# TCP hands a qdisc bundles of dozens of packets, and the qdisc counts each bundle as one.
send_single_packets() {
  # shellcheck disable=SC2034 # for the two functions
  local -A found
  read_link_limits "$1"
  set_link_limit "$1" gso_max_segs 1
}

heeds_txqueuelen() { [[ $(tc qdisc show dev "$1") == *"qdisc pfifo"* ]]; }

# Usage: choose_program_cpus DEVICE near|LIST; writes those that taskset is to be given.
choose_program_cpus() {
  local cpus
  choose_cpus "the programs' CPUs" "$1" "$2" || true
  local IFS=,
  echo "${cpus[*]}" >raw/program-cpus
}

# Usage: record_nics before|after DEVICE...; it starts no program for a device without hardware.
record_nics() {
  local when=$1 device
  shift
  for device; do
    echo "interface: $device"
    describe_ports "$when" "$device"
  done >"raw/nics-$when"
}

# The hardware of a VLAN or a bond is that of the devices under it.
describe_ports() {
  local folder=${LABCTL_ROOT:-}/sys/class/net/$2 lower name text
  for lower in "$folder"/lower_*; do
    [ ! -e "$lower" ] || describe_ports "$1" "${lower##*/lower_}"
  done
  [ -e "$folder/device" ] || return 0
  echo "port: $2"
  for name in speed statistics/rx_{length,crc,missed}_errors; do
    ! read -r text 2>/dev/null <"$folder/$name" || echo "${name#*/}: $text"
  done
  ethtool --statistics "$2" 2>/dev/null | grep -E 'pause|xoff' || true
  [ "$1" = after ] || return 0
  ethtool --driver "$2" 2>/dev/null || true
  ethtool --show-pause "$2" 2>/dev/null || true
}

# shellcheck shell=bash
## Routes for single flows. Each has a table and a rule, numbered as its port is.

# Usage: route_flow dport|sport PORT PEER OPTION...; the route to PEER, with those options.
route_flow() {
  local way=$1 port=$2 peer=$3 family=-4 route
  [[ $peer != *:* ]] || family=-6
  [ $EUID = 0 ] || fail "ECN by flow needs root; allow sudo without a password"
  read -ra route < <(ip -o route get fibmatch "$peer")
  undo unroute_flow "$family" "$port"
  ip "$family" route replace "$peer" "${route[@]:1}" "${@:4}" table "$port"
  # TCP by its number, since a small system has no /etc/protocols.
  ip "$family" rule add pref "$port" to "$peer" ipproto 6 "$way" "$port" table "$port" ||
    fail "ECN by flow needs Linux 4.17; set net.ipv4.tcp_ecn under 'tuning' instead"
}

unroute_flow() {
  ip "$1" rule del pref "$2" table "$2" 2>/dev/null || true
  ip "$1" route flush table "$2" 2>/dev/null || true
}
