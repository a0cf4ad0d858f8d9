# Does an algorithm in a QUIC stack share a link as its namesake in the kernel does?
title: QUIC against kernel TCP, by algorithm
duration: 20s
warmup: 5s
repeat: 3
matrix:
  quic: [reno, cubic, bbr, bbr2]
  tcp: [cubic, bbr]
path: {rate: 10Mbit, rtt: 40ms, buffer: 2bdp}
flows:
  - {from: client1, to: server, protocol: quic, algorithm: $quic}
  - {from: client2, to: server, algorithm: $tcp}
report: {measure: "share:0", rows: [quic], columns: [tcp]}
