description: TCP Westwood+, which backs off to the rate that it has measured
algorithm: westwood
config:
  CONFIG_TCP_CONG_ADVANCED: y
  CONFIG_TCP_CONG_WESTWOOD: y
