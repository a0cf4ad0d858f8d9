#!/bin/bash
# Trial 1, host client1, phase go.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin go

T0=${1:?give the start in nanoseconds since 1970, such as $(date -d +2sec +%s%N)}
start sockets.csv 50 python3 -I -S sample_sockets.py "$T0" 20 1 5601
start_at 0 flow0-client 20.99 iperf -c 198.18.0.2 -B 198.18.0.1 -p 5601 -P 1 -t 20.25 -w 5242880 -Z reno -C -y C -l 1048576 &
wait
