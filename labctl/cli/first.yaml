# yaml-language-server: $schema=schema.json
# Run it:   labctl run first.yaml
# Vary it:  labctl run first.yaml --set duration=30s --set 'matrix.rtt=[100ms]'
title: Which algorithm suits a 100 Mbit/s path?

duration: 10s             # of each trial
repeat: 2                 # or {min: 5, max: 30, precision: 2%}
tuning: sandia-2004       # see `labctl list`; without it nothing is tuned

matrix:                   # every combination is run; $name stands for an axis
  algorithm: [reno, cubic, bbr]
  rtt: [10ms, 80ms]

path:
  rate: 100Mbit           # the bottleneck's wire rate
  rtt: $rtt               # the whole idle round trip
  buffer: 0.5bdp          # or 225kB, or 25 packets
  mtu: 1500
  loss: 0.001%            # random, towards the receiver

flows:                    # the virtual lab makes whatever hosts these name
  - from: client1
    to: server
    algorithm: $algorithm
    streams: 1
    # window: 2M          # the socket buffer; without it the kernel autotunes

capture: none             # or first, or all: packet headers at the sender
