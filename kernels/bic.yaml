description: BIC, the forerunner of CUBIC
algorithm: bic
config:
  CONFIG_TCP_CONG_ADVANCED: y
  CONFIG_TCP_CONG_BIC: y
