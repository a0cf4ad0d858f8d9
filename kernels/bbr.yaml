description: BBR, version 1
algorithm: bbr
config:
  CONFIG_TCP_CONG_ADVANCED: y
  CONFIG_TCP_CONG_BBR: y
