# Needs quinn-perf: programs/quinn.yaml says how to build it.
title: Two QUIC stacks, each alone
duration: 10s
warmup: 2s
repeat: 1
matrix:
  stack: [ngtcp2, quinn]
  algorithm: [cubic, reno, bbr]
path: {rate: 10Mbit, rtt: 30ms, buffer: 1bdp}
flows:
  - {from: client, to: server, protocol: quic, tool: $stack, algorithm: $algorithm}
