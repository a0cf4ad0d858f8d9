description: TCP-NV, a Vegas for data centres
algorithm: nv
config:
  CONFIG_TCP_CONG_ADVANCED: y
  CONFIG_TCP_CONG_NV: y
