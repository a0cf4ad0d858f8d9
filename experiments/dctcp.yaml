# How low can a switch mark before the link goes idle? DCTCP's authors found that it needs a seventh
# of the BDP, here 12 packets, where Reno needs a whole one (Alizadeh et al., SIGCOMM 2010).
title: DCTCP, CUBIC and Reno at a queue that marks above a threshold
duration: 4s
warmup: 1s
interval: 100ms
repeat: 3
matrix:
  algorithm: [dctcp, cubic, reno]
  threshold: [5 packets, 10 packets, 20 packets, 40 packets, 80 packets]
path:
  rate: 1Gbit
  rtt: 1ms
  buffer: 400 packets
  queue: {name: threshold, size: $threshold}
flows:
  - {from: client1, to: server, algorithm: $algorithm, ecn: true}
  - {from: client2, to: server, algorithm: $algorithm, ecn: true}
report: {rows: [threshold], columns: [algorithm], baseline: {algorithm: reno}}
