# Do the three tools measure the same?
duration: 10s
matrix:
  rate: [1Mbit, 10Mbit, 100Mbit]
  rtt: [1ms, 30ms, 200ms, 600ms]
  tool: [iperf2, iperf3, builtin]
path: {rate: $rate, rtt: $rtt}
flows:
  - {from: client, to: server, tool: $tool}
report: {rows: [rate, rtt], columns: [tool]}
