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
