# Goodput against delay on a mobile link: a rate that swings and fades, a deep buffer, and a narrow
# way back that releases ACKs in batches. The trace is synthetic; its first lines say how it is made.
title: Algorithms on a cellular link
duration: 60s
warmup: 5s
interval: 250ms
repeat: 3
matrix:
  algorithm: [cubic, bbr, vegas, westwood]
  queue: [drop-tail, codel]
path:
  rate: {trace: traces/cellular.csv}
  rtt: 40ms
  buffer: 1000 packets
  queue: $queue
  back: {rate: 5Mbit, buffer: 200 packets, queue: drop-tail, aggregation: 5ms}
flows:
  - {from: client1, to: server, algorithm: $algorithm}
report: {rows: [algorithm], columns: [queue], baseline: {algorithm: cubic}}
