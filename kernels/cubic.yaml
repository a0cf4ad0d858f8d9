description: CUBIC, Linux's default
algorithm: cubic
config:
  CONFIG_TCP_CONG_ADVANCED: y
  CONFIG_TCP_CONG_CUBIC: y
