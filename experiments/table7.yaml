# Table 7 of SAND2004-4207 (Romero, Sandia National Laboratories, 2004).
title: "Reno, HighSpeed and Scalable TCP from one client at 1 Gbit/s (Sandia's Table 7)"
tuning: sandia-2004
duration: 60s
repeat: 10
matrix:
  algorithm: [reno, hstcp, scalable]
  rtt: [0ms, 30ms]
path:
  rate: 1Gbit
  access: 10Gbit
  rtt: $rtt
  mtu: 9000
  # The report gives neither: benchmarks/fit_table7.py fits both to this table alone.
  # To study your own hosts without the added loss, use --set path.loss=0%.
  buffer: 288kB
  loss: 0.0013%
flows:
  - {from: client1, to: server, algorithm: $algorithm, window: 5M}
capture: first
report: {rows: [algorithm], columns: [rtt]}
published: table7
