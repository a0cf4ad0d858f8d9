#!/bin/bash
# Trial 4, host server, phase arm.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin arm

cat /proc/net/netstat /proc/net/snmp >raw/counters-before
cat /proc/sys/kernel/random/boot_id /sys/class/net/eth0/carrier_changes >raw/carrier-before
start flow0-server 200 iperf -s -B 198.18.0.2 -p 5601 -w 5242880 -C -y C -l 1048576 -t 200000
await flow0-server listening 5601
