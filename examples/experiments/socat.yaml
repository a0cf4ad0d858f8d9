# Uses the plug-ins in labctl_plugins/. Run it from the folder above: labctl run socat.yaml
title: socat beside iperf
duration: 4s
interval: 0.1s
path: {rate: 20Mbit, rtt: $rtt}
flows:
  - {from: client, to: server, tool: $tool, algorithm: reno, window: 200K}
matrix:
  tool: [iperf2, socat]
  rtt: [10ms, 80ms]
