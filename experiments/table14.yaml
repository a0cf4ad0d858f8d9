# Table 14 of SAND2004-4207 (Romero, Sandia National Laboratories, 2004).
title: "Table 14: two clients, parallel streams, 10 into 1 Gbit/s"
tuning: sandia-2004
duration: 60s
repeat: 5
matrix:
  algorithm: [reno, hstcp, scalable]
  rtt: [0ms, 30ms]
  streams: [1, 2, 4, 8]
path:
  rate: 1Gbit
  access: 10Gbit
  rtt: $rtt
  buffer: 225kB  # fitted to Table 7: the report does not give its switch's buffer
  mtu: 9000
  loss: 0%
flows:
  - {from: client1, to: server, algorithm: $algorithm, streams: $streams, window: 5M}
  - {from: client2, to: server, algorithm: $algorithm, streams: $streams, window: 5M}
capture: first
report: {rows: [streams, algorithm], columns: [rtt]}
