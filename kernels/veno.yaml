description: TCP Veno, which backs off less from a loss that comes without delay
algorithm: veno
config:
  CONFIG_TCP_CONG_ADVANCED: y
  CONFIG_TCP_CONG_VENO: y
