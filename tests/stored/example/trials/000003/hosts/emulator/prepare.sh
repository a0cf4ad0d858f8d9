#!/bin/bash
# Trial 3, host emulator, phase prepare.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin prepare

set_mtu port1 9000
set_offloads port1 gro generic-receive-offload off lro large-receive-offload off
set_mtu port2 9000
set_offloads port2 gro generic-receive-offload off lro large-receive-offload off
await_carrier port1
await_carrier port2
add_link labctl0 ifb
tc qdisc add dev labctl0 root netem rate 1000000000bit 24 limit 25
add_qdisc port1 ingress
tc filter add dev port1 parent ffff: protocol ip u32 match u32 0 0 action mirred egress redirect dev labctl0
add_qdisc port2 root netem limit 10000000 delay 15000.000us
add_qdisc port1 root netem limit 10000000 delay 15000.000us 5.000us rate 1tbit
