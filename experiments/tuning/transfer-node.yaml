description: A data transfer node of 10 to 100 Gbit/s, with jumbo frames and 512 MiB socket buffers
sysctl:
  # Enough for one connection at 10 Gbit/s over 200 ms, or at 40 over 50.
  net.core.wmem_max: 536870912
  net.core.rmem_max: 536870912
  net.ipv4.tcp_rmem: 4096 131072 536870912
  net.ipv4.tcp_wmem: 4096 65536 536870912
mtu: 9000
qdisc: fq
rings: max
coalescing: {adaptive_rx: true}
pause: true             # a receiver that falls behind slows its switch port, and loses nothing
governor: performance
irq_cpus: near
program_cpus: near
# These depend on the path, the streams and the kernel, so give them in the experiment:
# pacing: 20Gbit        # of each connection; together, a little under the narrowest link
# gso_max_size: 185000  # BIG TCP
# gro_max_size: 185000
