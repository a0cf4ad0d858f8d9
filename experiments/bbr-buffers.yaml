# How do BBR and CUBIC share a link, by the size of its buffer? The path is that of the tests of
# coexistence in Google's BBR repository.
title: BBR against CUBIC, by buffer
tuning:
  sysctl:  # room for the deepest buffer
    net.ipv4.tcp_rmem: 4096 131072 33554432
    net.ipv4.tcp_wmem: 4096 16384 33554432
duration: 120s
warmup: 30s
repeat: 3
matrix:
  buffer: [0.1bdp, 0.25bdp, 0.5bdp, 1bdp, 2bdp, 4bdp, 8bdp, 16bdp]
path: {rate: 50Mbit, rtt: 30ms, buffer: $buffer}
flows:
  - {from: client1, to: server, algorithm: bbr}
  - {from: client2, to: server, algorithm: cubic}
report: {measure: share}
