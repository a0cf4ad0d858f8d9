#!/bin/bash
# Trial 5, host server, phase collect.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin collect

stop flow0-server 1
cat /proc/net/netstat /proc/net/snmp >raw/counters-after
cat /proc/sys/kernel/random/boot_id /sys/class/net/eth0/carrier_changes >raw/carrier-after
cat /proc/sys/kernel/{osrelease,random/boot_id} >raw/kernel
tc -s qdisc show >raw/qdiscs
ip -s -d link show >raw/links
grep -s --exclude='*_key' '' /proc/sys/net/{core/*,ipv4/tcp_*} >raw/sysctls || true
tc -V >>raw/versions
iperf --version &>>raw/versions || true
