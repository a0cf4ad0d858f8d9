description: Data Center TCP, which backs off by the share of its packets that are marked
algorithm: dctcp
config:
  CONFIG_TCP_CONG_ADVANCED: y
  CONFIG_TCP_CONG_DCTCP: y
