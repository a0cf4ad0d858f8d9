#!/bin/bash
# Trial 2, host client1, phase arm.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin arm

show /proc/net/netstat /proc/net/snmp >raw/counters-before
show /proc/sys/kernel/random/boot_id /sys/class/net/eth0/carrier_changes >raw/carrier-before
record_nics before eth0
record_first_qdiscs
start_confined capture.pcap 202 stdbuf -o1M tcpdump -npi eth0 -w - -s 96 -B 32768 'tcp portrange 5601-5601'
await capture.pcap has_said capture.pcap 'listening on'
