#!/bin/bash
# Trial 9, host server, phase go.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin go

T0=$((${1:?give the start in nanoseconds since 1970, such as $(date -d +2sec +%s%N)} + 1716003000))
echo "$T0" >raw/t0
start sockets.csv 51.716003 python3 -I -S sample_sockets.py "$T0" 20 1 4 5601
wait_until -50000000
record_usage usage-start
wait_until 20000000000
record_usage usage-end
wait
