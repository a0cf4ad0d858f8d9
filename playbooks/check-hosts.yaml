---
- name: Check that the work is safe, before anything is touched
  hosts: "{{ lab_hosts | default('all') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Check the senders and receivers
      when: labctl_address is defined
      block:
        - name: Check the test interface
          ansible.builtin.import_role:
            name: test_network
            tasks_from: check

        - name: Check the boot loader
          ansible.builtin.import_role:
            name: kernel_boot
            tasks_from: check
          when: kernel_recipes is defined or recipe_file is defined
