description: YeAH-TCP, which is Scalable until a queue builds
algorithm: yeah
config:
  CONFIG_TCP_CONG_ADVANCED: y
  CONFIG_TCP_CONG_YEAH: y
