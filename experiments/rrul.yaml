# Bufferbloat: how much delay does each queue add when a home link is full in both directions?
# Four flows each way beside pings, as in Flent's rrul, but all in one class of traffic.
title: Four flows each way, under each queue
duration: 60s
warmup: 10s
repeat: 3
matrix:
  queue: [drop-tail, red, codel, pie, fq_codel, fq_pie, cake]
path:  # from the provider to the home
  rate: 50Mbit
  rtt: 20ms
  buffer: 1000 packets
  queue: $queue
  back: {rate: 10Mbit, buffer: 200 packets}
flows:
  - {from: client1, to: server, algorithm: cubic, streams: 4}
  - {from: server, to: client1, algorithm: cubic, streams: 4}
ping: 50ms
report: {baseline: {queue: drop-tail}}
