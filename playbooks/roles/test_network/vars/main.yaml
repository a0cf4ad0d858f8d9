---
# The same as in labctl/shell.py, which plain Ansible cannot import.
test_network_offload_names:
  gro: generic-receive-offload
  gso: generic-segmentation-offload
  lro: large-receive-offload
  rx: rx-checksumming
  sg: scatter-gather
  tso: tcp-segmentation-offload
  tx: tx-checksumming
test_network_first_end:
  interface: "{{ labctl_interface }}"
  address: "{{ labctl_address }}"
  address6: "{{ labctl_address6 | default('') }}"
  routes: "{{ labctl_routes | default([]) }}"
# As for labctl itself, paths that any host has hold for the whole lab.
test_network_paths: >-
  {{ groups['all'] | map('extract', hostvars) | selectattr('labctl_paths', 'defined')
  | map(attribute='labctl_paths') | first | default({}) }}
test_network_other_ends: >-
  {{ test_network_paths.values() | selectattr('ends', 'defined') | map(attribute='ends')
  | map('dict2items') | flatten | selectattr('key', 'eq', inventory_hostname)
  | map(attribute='value') | list }}
test_network_environment:
  NETWORK: "{{ lookup('ansible.builtin.template', 'network.conf.j2') }}"
  TUNING: "{{ lookup('ansible.builtin.template', 'tuning.conf.j2') if test_network_tuning else '' }}"
  HARDWARE: "{{ lookup('ansible.builtin.file', 'hardware.sh') }}"
  UNIT: "{{ lookup('ansible.builtin.file', 'labctl-network.service') }}"
