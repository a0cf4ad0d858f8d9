---
- name: Check that the host is not the controller
  ansible.builtin.include_role:
    name: other_machine

# Without sudo, which would hide where the SSH session came from.
- name: Check that no test interface carries the management connection
  ansible.builtin.script:
    cmd: labctl-network check
    executable: /bin/bash
  environment: "{{ test_network_environment }}"
  vars:
    ansible_become: false
  check_mode: false
  changed_when: false
