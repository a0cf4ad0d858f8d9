# Figures 14 to 22 of SAND2003-4404. Its timelines are of one 20 s or 240 s trial at 16M.
# Linux's scalable stands for the report's a = 1/50, taken as per ACK: see docs/algorithms.md.
title: "Sandia 2003: two senders share one link"
tuning: sandia-2003
duration: 10s
interval: 250ms
repeat: 10
matrix:
  first: [scalable, hstcp, reno]
  second: [scalable, hstcp, reno]
  window: [512K, 1M, 2M, 3M, 4M, 5M, 6M, 7M, 8M, 10M, 12M, 14M, 16M]
unordered: [first, second]
path:
  rate: 1Gbit
  access: 1Gbit
  rtt: 30ms
  buffer: 225kB  # assumed: the report does not give its switch's
flows:
  - {from: client1, to: server, algorithm: $first, window: $window}
  - {from: client2, to: server, algorithm: $second, window: $window}
waive: [window]  # as in the report, wmem_max cuts windows above 8M down to that
report: {rows: [window], columns: [first, second]}
published: sandia-sharing
