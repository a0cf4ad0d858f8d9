description: H-TCP
algorithm: htcp
config:
  CONFIG_TCP_CONG_ADVANCED: y
  CONFIG_TCP_CONG_HTCP: y
