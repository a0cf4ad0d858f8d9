# Figures 45 to 48 of SAND2003-4404. Its text does not list the windows.
# Linux's scalable stands for the report's a = 1/50, taken as per ACK: see docs/algorithms.md.
title: "Sandia 2003: parallel streams, as gain over Reno"
tuning: sandia-2003
duration: 10s
repeat: 10
matrix:
  algorithm: [reno, hstcp, scalable]
  streams: [2, 4, 8, 16]
  window: [128K, 256K, 512K, 1M, 2M, 4M, 8M, 16M]
path: {rate: 1Gbit, access: 1Gbit, rtt: 30ms}
flows:
  - {from: client1, to: server, algorithm: $algorithm, streams: $streams, window: $window}
waive: [window]  # as in the report, wmem_max cuts windows above 8M down to that
report: {rows: [streams, window], columns: [algorithm], baseline: {algorithm: reno}}
published: sandia-streams
