# Makes the hosts of one trial, and takes them through its phases. init.sh runs this.
echo 262144 262144 262144 >/proc/sys/net/ipv4/tcp_mem
busybox mv testbed/calm_ping testbed/lean_iperf testbed/run_phase /run
export HANDSHAKE_GAP_NS=3136
printf '#!/bin/sh\nLD_PRELOAD=/run/lean_iperf exec /usr/bin/iperf "$@" -l 4M\n' >/run/bin/iperf
printf '#!/bin/sh\nLD_PRELOAD=/run/calm_ping exec /bin/ping "$@"\n' >/run/bin/ping
busybox chmod +x /run/bin/iperf /run/bin/ping /run/run_phase
share_sysctls net.ipv4.tcp_timestamps net.ipv4.tcp_window_scaling net.ipv4.tcp_sack net.core.wmem_max net.core.rmem_max net.ipv4.tcp_rmem net.ipv4.tcp_wmem
printf '%s\n' \
  'netns add emulator' \
  'netns add client1' \
  'netns add server' \
  'link add name eth0 address 02:00:c6:12:00:01 netns client1 gso_max_segs 1 type veth peer name port1 netns emulator gso_max_segs 1' \
  'link add name eth0 address 02:00:c6:12:00:02 netns server gso_max_segs 1 type veth peer name port2 netns emulator gso_max_segs 1' \
  | ip -batch -
printf '%s\n' \
  'link add name bridge0 up type bridge mcast_snooping 0' \
  'link set dev port1 master bridge0 up' \
  'link set dev port2 master bridge0 up' \
  | ip -n emulator -batch -
printf '%s\n' \
  'address add 198.18.0.1/24 dev eth0' \
  'link set dev eth0 up' \
  'neigh add 198.18.0.2 lladdr 02:00:c6:12:00:02 dev eth0 nud permanent' \
  | ip -n client1 -batch -
printf '%s\n' \
  'address add 198.18.0.2/24 dev eth0' \
  'link set dev eth0 up' \
  'neigh add 198.18.0.1 lladdr 02:00:c6:12:00:01 dev eth0 nud permanent' \
  | ip -n server -batch -

hosts=(client1 server emulator)
skews_ns=(367492 0 0)
start_ns=0
if run_phase prepare 60 && run_phase probe 124 && run_phase arm 60; then
  # On a grid, so that small changes in how long the set-up took change no result.
  start_ns=$((((EPOCHSECONDS - 1000000000 + 1) / 10 + 1) * 10000000000 + 1000000000000000000 + 87447868))
  run_phase go 82 || true
fi
run_phase collect 60 || true
run_phase restore 60 || true
