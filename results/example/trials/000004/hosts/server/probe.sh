#!/bin/bash
# Trial 4, host server, phase probe.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin probe

write_value /proc/sys/net/ipv4/route/flush 1
ip tcp_metrics flush all # since Linux 3.6, the route flush leaves TCP's cache alone
