description: HighSpeed TCP (RFC 3649)
algorithm: highspeed
config:
  CONFIG_TCP_CONG_ADVANCED: y
  CONFIG_TCP_CONG_HSTCP: y
