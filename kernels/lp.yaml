description: TCP-LP, which yields to other traffic
algorithm: lp
config:
  CONFIG_TCP_CONG_ADVANCED: y
  CONFIG_TCP_CONG_LP: y
