---
- name: Build a recipe's kernel, install it and boot it once
  hosts: "{{ lab_hosts | default('all') }}"
  gather_facts: false
  become: true
  roles:
    - role: kernel_boot
      when: labctl_address is defined and (kernel_recipes is defined or recipe_file is defined)
