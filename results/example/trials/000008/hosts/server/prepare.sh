#!/bin/bash
# Trial 8, host server, phase prepare.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin prepare

keep_if_same a99e3dbbe695
set_sysctl net.ipv4.tcp_timestamps 1
set_sysctl net.ipv4.tcp_window_scaling 1
set_sysctl net.ipv4.tcp_sack 1
set_sysctl net.core.wmem_max 8388608
set_sysctl net.core.rmem_max 8388608
set_sysctl net.ipv4.tcp_rmem '4096 87380 4194304'
set_sysctl net.ipv4.tcp_wmem '4096 87380 4194304'
lasting set_mtu eth0 9000
lasting set_offloads eth0 gro generic-receive-offload off lro large-receive-offload off
stop_pacing eth0
set_qdisc eth0 pfifo 1000
set_txqueuelen eth0 1000
await_carrier eth0
