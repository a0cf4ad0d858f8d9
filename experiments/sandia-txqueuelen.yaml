# Figures 31, 35 and 40 of SAND2003-4404. Its kernel had no TCP Small Queues.
# Linux's scalable stands for the report's a = 1/50, taken as per ACK: see docs/algorithms.md.
title: "Sandia 2003: the sender's queue, one sender"
tuning: sandia-2003
duration: 10s
repeat: 10
matrix:
  algorithm: [reno, hstcp, scalable]
  small_queues: [true, false]
  txqueuelen: {from: 5, to: 250, step: 5}
small_queues: $small_queues
hosts:
  client1: {txqueuelen: $txqueuelen}
path: {rate: 1Gbit, access: 1Gbit, rtt: 30ms}
flows:
  - {from: client1, to: server, algorithm: $algorithm, window: 16M}
waive: [window]  # as in the report, wmem_max cuts windows above 8M down to that
report: {rows: [small_queues, txqueuelen], columns: [algorithm], baseline: {algorithm: reno}}
published: sandia-txqueuelen
