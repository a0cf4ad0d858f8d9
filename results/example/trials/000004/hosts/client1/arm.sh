#!/bin/bash
# Trial 4, host client1, phase arm.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin arm

cat /proc/net/netstat /proc/net/snmp >raw/counters-before
