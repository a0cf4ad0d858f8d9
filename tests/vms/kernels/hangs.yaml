description: A kernel that stops in silence once its drivers have started
algorithm: highspeed
# As in hstcp, so that ccache has nearly all of the build.
config:
  CONFIG_TCP_CONG_ADVANCED: y
  CONFIG_TCP_CONG_HSTCP: y
patches: [hangs.patch]
