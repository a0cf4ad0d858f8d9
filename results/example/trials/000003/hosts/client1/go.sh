#!/bin/bash
# Trial 3, host client1, phase go.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin go

T0=$((${1:?give the start in nanoseconds since 1970, such as $(date -d +2sec +%s%N)} + 1716003000))
echo "$T0" >raw/t0
start sockets.csv 51.716003 python3 -I -S sample_sockets.py "$T0" 20 1 4 5601,0.0,1
epoch 0
start_at -1716003000 flow0-client 22.466003 iperf -c 198.18.0.2 -B 198.18.0.1 -p 5601 -P 1 -t 20.25 -w 5242880 -Z scalable -y C -l 1048576 --txstart-time "${moment:?}" &
wait_until -50000000
record_usage usage-start
wait_until 20000000000
record_usage usage-end
wait
