#!/bin/bash
# Trial 9, host client1, phase arm.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin arm

show /proc/net/netstat /proc/net/snmp >raw/counters-before
show /proc/sys/kernel/random/boot_id /sys/class/net/eth0/carrier_changes >raw/carrier-before
record_nics before eth0
record_first_qdiscs
