---
- name: Install the tools, and set up the test network and the tuning
  hosts: "{{ lab_hosts | default('all') }}"
  gather_facts: false
  become: true
  roles:
    - role: tools
      when: labctl_address is defined or 'builder' not in group_names
    - role: test_network
      when: labctl_address is defined
