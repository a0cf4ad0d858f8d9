#!/bin/bash
# Trial 2, host client1, phase prepare.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin prepare

keep_if_same a99e3dbbe695
load_algorithm highspeed
set_sysctl net.ipv4.tcp_timestamps 1
set_sysctl net.ipv4.tcp_window_scaling 1
set_sysctl net.ipv4.tcp_sack 1
set_sysctl net.core.wmem_max 8388608
set_sysctl net.core.rmem_max 8388608
set_sysctl net.ipv4.tcp_rmem '4096 87380 4194304'
set_sysctl net.ipv4.tcp_wmem '4096 87380 4194304'
lasting set_mtu eth0 9000
lasting set_offloads eth0 gro generic-receive-offload off lro large-receive-offload off
set_txqueuelen eth0 1000
add_qdisc eth0 root handle 1: tbf rate 10000000000bit overhead 24 burst 18076 limit 1m
tc qdisc add dev eth0 parent 1:1 pfifo
await_carrier eth0
