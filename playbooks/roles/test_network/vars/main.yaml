---
test_network_offload_names:
  gro: generic-receive-offload
  gso: generic-segmentation-offload
  lro: large-receive-offload
  rx: rx-checksumming
  sg: scatter-gather
  tso: tcp-segmentation-offload
  tx: tx-checksumming
test_network_environment:
  NETWORK: "{{ lookup('ansible.builtin.template', 'network.conf.j2') }}"
  TUNING: "{{ lookup('ansible.builtin.template', 'tuning.conf.j2') if test_network_tuning else '' }}"
  UNIT: "{{ lookup('ansible.builtin.file', 'labctl-network.service') }}"
