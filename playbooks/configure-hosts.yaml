---
- name: Install the tools, and set up the test network and the tuning
  hosts: "{{ lab_hosts | default('all') }}"
  gather_facts: false
  become: true
  roles:
    - role: tools
      when: >-
        labctl_address is defined or 'builder' not in group_names
        or inventory_hostname in tools_emulator_hosts
    - role: test_network
      when: labctl_address is defined
