#!/bin/bash
# Trial 9, host emulator, phase collect.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin collect

show /proc/net/netstat /proc/net/snmp >raw/counters-after
show /proc/sys/kernel/random/boot_id /sys/class/net/port1/carrier_changes /sys/class/net/port2/carrier_changes >raw/carrier-after
record_nics after port1 port2
show /proc/sys/kernel/{osrelease,random/boot_id} >raw/kernel
record_qdiscs qdiscs
ip -s -d link show >raw/links
grep -s --exclude='*_key' '' /proc/sys/net/{core/*,ipv4/tcp_*} >raw/sysctls || true
tc -V >>raw/versions
