# Table 14 of SAND2004-4207 (Romero, Sandia National Laboratories, 2004).
title: "Reno, HighSpeed and Scalable TCP from two clients at 1 Gbit/s (Sandia's Table 14)"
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
  mtu: 9000
  # The report gives neither: benchmarks/fit_table7.py fits both to Table 7 alone.
  # To study your own hosts without the added loss, use --set path.loss=0%.
  buffer: 288kB
  loss: 0.0013%
flows:
  - {from: client1, to: server, algorithm: $algorithm, streams: $streams, window: 5M}
  - {from: client2, to: server, algorithm: $algorithm, streams: $streams, window: 5M}
capture: first
report: {rows: [streams, algorithm], columns: [rtt]}
published: table14
