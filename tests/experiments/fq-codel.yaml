duration: 10s
matrix: {tsq: [true, false], ecn: [0, 1]}
small_queues: $tsq
tuning: {sysctl: {net.ipv4.tcp_ecn: $ecn}}
path: {rate: 20Mbit, rtt: 80ms, queue: fq_codel}
flows:
  - {from: client1, to: server, algorithm: reno}
