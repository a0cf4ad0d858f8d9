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
