#!/bin/bash
# Trial 4, host client1, phase probe.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin probe

ip route get 198.18.0.2 >raw/route-server
ping -n -c 1 -i 0.2 -w 40 198.18.0.2 >/dev/null || fail 'no reply from server at 198.18.0.2; check the test network'
ping -n -c 1 -i 0.2 -w 4 -Mdo -s 8972 198.18.0.2 &>raw/mtu-server || true
for _ in 1 2 3; do ping -n -c 1 -i 0.2 -w 4 198.18.0.2 || fail 'no reply from server at 198.18.0.2; check the test network'; done >raw/ping-server
as_root write_value /proc/sys/net/ipv4/route/flush 1
as_root ip tcp_metrics flush all # the route flush leaves TCP's cache alone
