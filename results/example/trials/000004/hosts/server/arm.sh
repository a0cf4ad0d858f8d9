#!/bin/bash
# Trial 4, host server, phase arm.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin arm

show /proc/net/netstat /proc/net/snmp >raw/counters-before
show /proc/sys/kernel/random/boot_id /sys/class/net/eth0/carrier_changes >raw/carrier-before
record_nics before eth0
record_first_qdiscs
start flow0-server 202 iperf -s -B 198.18.0.2 -p 5601 -w 5242880 -y C -l 1048576 -C -t 200000
await flow0-server listening 5601
