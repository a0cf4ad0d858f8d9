# Figures 32 to 34, 36 to 39 and 41 to 44 of SAND2003-4404. Its kernel had no TCP Small Queues.
# Linux's scalable stands for the report's a = 1/50, taken as per ACK: see docs/algorithms.md.
title: "Sandia 2003: the senders' queues, two senders"
tuning: sandia-2003
duration: 10s
repeat: 10
matrix:
  first: [scalable, hstcp, reno]
  second: [scalable, hstcp, reno]
  small_queues: [true, false]
  txqueuelen: [5, 15, 20, 60, 95, 100, 105, 155, 200, 205, 210, 250]
  window: [2M, 4M, 8M, 16M]  # the report averages eleven in this range
unordered: [first, second]
exclude:
  - {first: scalable, second: hstcp}
small_queues: $small_queues
hosts:
  client1: {txqueuelen: $txqueuelen}
  client2: {txqueuelen: $txqueuelen}
path:
  rate: 1Gbit
  access: 1Gbit
  rtt: 30ms
  buffer: 225kB  # assumed: the report does not give its switch's
flows:
  - {from: client1, to: server, algorithm: $first, window: $window}
  - {from: client2, to: server, algorithm: $second, window: $window}
waive: [window]  # as in the report, wmem_max cuts windows above 8M down to that
report: {rows: [small_queues, window, txqueuelen], columns: [first, second]}
published: sandia-txqueuelen-sharing
