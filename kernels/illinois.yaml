description: TCP-Illinois, which grows fast while the delay is low
algorithm: illinois
config:
  CONFIG_TCP_CONG_ADVANCED: y
  CONFIG_TCP_CONG_ILLINOIS: y
