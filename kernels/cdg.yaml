description: CAIA Delay-Gradient, which backs off as the round trip rises
algorithm: cdg
config:
  CONFIG_TCP_CONG_ADVANCED: y
  CONFIG_TCP_CONG_CDG: y
