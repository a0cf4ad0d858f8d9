#!/bin/bash
# Trial 6, host server, phase probe.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin probe

as_root write_value /proc/sys/net/ipv4/route/flush 1
as_root ip tcp_metrics flush all # the route flush leaves TCP's cache alone
