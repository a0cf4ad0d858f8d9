description: The settings of SAND2003-4404, with jumbo frames and a 100-packet transmit queue
sysctl:
  net.ipv4.tcp_timestamps: 1
  net.ipv4.tcp_window_scaling: 1
  net.ipv4.tcp_sack: 1
  net.core.wmem_max: 8388608
  net.core.rmem_max: 8388608
  # These two bound autotuning only. Today's kernels default to more.
  net.ipv4.tcp_rmem: 4096 87380 4194304
  net.ipv4.tcp_wmem: 4096 65536 4194304
mtu: 9000
txqueuelen: 100
# Not in the report: what its kernel and NICs did by themselves, and today's do not.
qdisc: pfifo                        # fq_codel and fq ignore txqueuelen
offloads: {gro: false, lro: false}  # coalesced ACKs slow HighSpeed alone
