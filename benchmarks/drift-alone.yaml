duration: 160s
warmup: 5s
repeat: 3
matrix:
  algorithm: [reno, cubic, bbr]
  net:
    shallow: {rate: 10Mbit, rtt: 60ms, buffer: 0.2bdp}
    lossy: {rate: 10Mbit, rtt: 40ms, loss: 0.5%}
    long: {rate: 10Mbit, rtt: 300ms, buffer: 0.05bdp}
path: $net
flows:
  - {from: client1, to: server, algorithm: $algorithm}
