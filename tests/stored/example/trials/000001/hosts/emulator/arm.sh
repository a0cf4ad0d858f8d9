#!/bin/bash
# Trial 1, host emulator, phase arm.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin arm

cat /proc/net/netstat /proc/net/snmp >raw/counters-before
cat /proc/sys/kernel/random/boot_id /sys/class/net/port1/carrier_changes /sys/class/net/port2/carrier_changes >raw/carrier-before
