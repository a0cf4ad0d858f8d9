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
test_network_files:
  - path: /etc/labctl-network.conf
    content: "{{ test_network_environment.NETWORK }}"
  - path: /etc/labctl-tuning.conf
    content: "{{ test_network_environment.TUNING }}"
  - path: /usr/local/sbin/labctl-network
    content: "{{ lookup('ansible.builtin.file', 'labctl-network') }}"
    mode: "0755"
  - path: /etc/systemd/system/labctl-network.service
    content: "{{ lookup('ansible.builtin.file', 'labctl-network.service') }}"
test_network_changes: >-
  {{ test_network_run.stdout | regex_findall('change: ([^\\r\\n]+)')
     + test_network_kept.results | select('changed') | map(attribute='item.path')
       | map('regex_replace', '^', 'write ') | list }}
