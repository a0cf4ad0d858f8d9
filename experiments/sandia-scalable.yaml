# Figures 23 to 30 and Table 3 of SAND2003-4404, in that table's order of rank.
# Each a is per round trip, as its text says. Its kernel probably grew half as fast: see
# docs/algorithms.md.
title: "Sandia 2003: Scalable's a and b, against Reno"
tuning: sandia-2003
duration: 10s
repeat: 10
matrix:
  pair:
    a=1/100 b=1/8: {name: scalable, a: 1/100, b: 1/8}
    a=1/50 b=1/4: {name: scalable, a: 1/50, b: 1/4}
    a=1/25 b=1/4: {name: scalable, a: 1/25, b: 1/4}
    a=1/50 b=1/8: {name: scalable, a: 1/50, b: 1/8}
    a=1/200 b=1/16: {name: scalable, a: 1/200, b: 1/16}
    a=1/25 b=1/2: {name: scalable, a: 1/25, b: 1/2}
    a=1/100 b=1/16: {name: scalable, a: 1/100, b: 1/16}
    a=2/25 b=1/2: {name: scalable, a: 2/25, b: 1/2}
  window: [512K, 1M, 2M, 3M, 4M, 5M, 6M, 7M, 8M, 10M, 12M, 14M, 16M]
path:
  rate: 1Gbit
  access: 1Gbit
  rtt: 30ms
  buffer: 225kB  # assumed: the report does not give its switch's
flows:
  - {from: client1, to: server, algorithm: $pair, window: $window}
  - {from: client2, to: server, algorithm: reno, window: $window}
waive: [window]  # as in the report, wmem_max cuts windows above 8M down to that
report: {rows: [window, pair], columns: []}
published: sandia-scalable
