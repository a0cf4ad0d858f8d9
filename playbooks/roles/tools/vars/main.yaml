---
# As for labctl itself, paths that any host has hold for the whole lab.
tools_emulator_hosts: >-
  {{ (groups['all'] | map('extract', hostvars) | selectattr('labctl_paths', 'defined')
  | map(attribute='labctl_paths') | first | default({})).values()
  | selectattr('host', 'defined') | map(attribute='host') | list }}
