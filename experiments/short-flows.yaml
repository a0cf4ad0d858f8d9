# Pete Heist's ccafct (github.com/heistp/ccafct): how much does one long flow slow short ones?
title: Short flows, alone and beside a long one
duration: 230s  # the 900 take 180 s on average, and the last must finish
repeat: 3
matrix:
  rtt: [10ms, 20ms, 40ms, 80ms, 160ms]
  rival:
    none: ~
    cubic: {from: client2, to: server, algorithm: cubic, ecn: true}
path:
  rate: 50Mbit
  rtt: $rtt
  # ccafct's is an fq_codel with one queue, whose defaults these are.
  queue: {name: codel, ecn: true}
  buffer: 10240 packets
flows:
  # They wait for the rival to leave slow start.
  - {from: client1, to: server, algorithm: cubic, ecn: false, start: 20s,
     every: 200ms, count: 900, size: {p5: 64KiB, p95: 2MiB}}
  - $rival
report: {rows: [rtt], columns: [rival], measure: completion_geomean_s}
published: short-flows
