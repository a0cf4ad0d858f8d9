---
# Each program that a trial runs, and its package for apt and for dnf.
tools_packages:
  bash: {apt: bash, dnf: bash}
  ethtool: {apt: ethtool, dnf: ethtool}
  ip: {apt: iproute2, dnf: iproute}
  iperf: {apt: iperf, dnf: iperf}
  iperf3: {apt: iperf3, dnf: iperf3}
  modprobe: {apt: kmod, dnf: kmod}
  ping: {apt: iputils-ping, dnf: iputils}
  python3: {apt: python3, dnf: python3}
  tc: {apt: iproute2, dnf: iproute-tc}
  tcpdump: {apt: tcpdump, dnf: tcpdump}
