---
# Each program that a trial runs, and its package for apt and for dnf.
tools_packages:
  bash: {apt: bash, dnf: bash}
  ethtool: {apt: ethtool, dnf: ethtool}
  find: {apt: findutils, dnf: findutils}
  flock: {apt: util-linux, dnf: util-linux}
  ip: {apt: iproute2, dnf: iproute}
  iperf: {apt: iperf, dnf: iperf}
  iperf3: {apt: iperf3, dnf: iperf3}
  modprobe: {apt: kmod, dnf: kmod}
  ping: {apt: iputils-ping, dnf: iputils}
  python3: {apt: python3, dnf: python3}
  setsid: {apt: util-linux, dnf: util-linux}
  ss: {apt: iproute2, dnf: iproute}
  tar: {apt: tar, dnf: tar}
  taskset: {apt: util-linux, dnf: util-linux}
  tc: {apt: iproute2, dnf: iproute-tc}
  tcpdump: {apt: tcpdump, dnf: tcpdump}
# What the files of programs/ need on senders and receivers, as labctl passes it:
# [{is_optional: false, needs: ["COMMAND:APT_PACKAGE:DNF_PACKAGE"]}]
tools_programs: []
# The same as tools_packages, for building a recipe's C file. Senders and receivers get these, and
# their kernel's headers, unless this is empty.
tools_module_packages:
  gcc: {apt: gcc, dnf: gcc}
  make: {apt: make, dnf: make}
  nm: {apt: binutils, dnf: binutils}
