version: 1
title: Table 7 at 30 ms, shortened
tuning:
  description: The settings of SAND2004-4207, with jumbo frames and 8 MiB socket
    buffers
  sysctl:
    net.ipv4.tcp_timestamps: '1'
    net.ipv4.tcp_window_scaling: '1'
    net.ipv4.tcp_sack: '1'
    net.core.wmem_max: '8388608'
    net.core.rmem_max: '8388608'
    net.ipv4.tcp_rmem: 4096 87380 4194304
    net.ipv4.tcp_wmem: 4096 87380 4194304
  mtu: '9000'
  txqueuelen: '1000'
  qdisc: pfifo
  offloads:
    gro: 'false'
    lro: 'false'
duration: 20s
repeat: '2'
matrix:
  algorithm:
  - reno
  - hstcp
  - scalable
  rtt:
  - 30ms
path:
  rate: 1Gbit
  access: 10Gbit
  rtt: $rtt
  buffer: 225kB
  mtu: '9000'
  loss: 0%
flows:
- from: client1
  to: server
  algorithm: $algorithm
  window: 5M
capture: none
report:
  rows:
  - algorithm
  columns:
  - rtt
seed: 1
