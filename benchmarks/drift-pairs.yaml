duration: 160s
warmup: 5s
repeat: 3
matrix:
  first: [reno, cubic, bbr]
  buffer: [0.5bdp, 2bdp, 16bdp]
path: {rate: 10Mbit, rtt: 30ms, buffer: $buffer}
flows:
  - {from: client1, to: server, algorithm: $first}
  - {from: client2, to: server, algorithm: cubic}
