description: TCP-Hybla, which grows on a long path as Reno does on one of 25 ms
algorithm: hybla
config:
  CONFIG_TCP_CONG_ADVANCED: y
  CONFIG_TCP_CONG_HYBLA: y
