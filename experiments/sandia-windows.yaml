# Figures 7, 8, 10 and 11 of SAND2003-4404. Its text names only some of the windows.
# Linux's scalable stands for the report's a = 1/50, taken as per ACK: see docs/algorithms.md.
title: "Sandia 2003: window sizes, back to back and over 30 ms"
tuning: sandia-2003
duration: 10s
repeat: 10
matrix:
  algorithm: [reno, hstcp, scalable]
  mtu: [1500, 9000]
  rtt: [0ms, 30ms]
  window: [64K, 128K, 256K, 512K, 1M, 2M, 3M, 4M, 5M, 6M, 7M, 8M, 10M, 12M, 14M, 16M]
path: {rate: 1Gbit, access: 1Gbit, rtt: $rtt, mtu: $mtu}
flows:
  - {from: client1, to: server, algorithm: $algorithm, window: $window}
waive: [window]  # as in the report, wmem_max cuts windows above 8M down to that
report: {rows: [mtu, rtt, window], columns: [algorithm], baseline: {algorithm: reno}}
published: sandia-windows
