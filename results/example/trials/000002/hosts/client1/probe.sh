#!/bin/bash
# Trial 2, host client1, phase probe.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin probe

ip route get 198.18.0.2 >raw/route-server
insist 40 ping -n -c 1 -i 0.2 -w 4 198.18.0.2 >/dev/null || fail 'no reply from server at 198.18.0.2; check the test network'
for _ in 1 2 3; do ping -n -c 1 -i 0.2 -w 4 198.18.0.2 || fail 'no reply from server at 198.18.0.2; check the test network'; done >raw/ping-server
echo 1 2>/dev/null >/proc/sys/net/ipv4/route/flush || true # a router's old complaint would be believed for minutes
ping -n -c 1 -i 0.2 -w 4 -Mdo -s 8972 198.18.0.2 &>raw/mtu-server || fail 'a 9000-byte packet does not reach server; raise the MTU of each switch port and router on the way, or lower '"'"'mtu'"'"''
as_root write_value /proc/sys/net/ipv4/route/flush 1
as_root ip tcp_metrics flush all # the route flush leaves TCP's cache alone
