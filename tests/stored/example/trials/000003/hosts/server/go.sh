#!/bin/bash
# Trial 3, host server, phase go.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin go

T0=${1:?give the start in nanoseconds since 1970, such as $(date -d +2sec +%s%N)}
start sockets.csv 50 python3 -I -S sample_sockets.py "$T0" 20 1 5601
wait
