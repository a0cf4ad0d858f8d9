description: A kernel that panics once its drivers have started
algorithm: highspeed
# As in hstcp, so that ccache has nearly all of the build.
config:
  CONFIG_TCP_CONG_ADVANCED: y
  CONFIG_TCP_CONG_HSTCP: y
patches: [panics.patch]
