description: TCP Vegas, which keeps a few packets in the queue
algorithm: vegas
config:
  CONFIG_TCP_CONG_ADVANCED: y
  CONFIG_TCP_CONG_VEGAS: y
