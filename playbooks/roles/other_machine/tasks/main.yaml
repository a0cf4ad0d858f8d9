---
# The boot id also gives away a container or a namespace on the controller, under any name.
- name: Read the host's boot id
  ansible.builtin.raw: cat /proc/sys/kernel/random/boot_id
  vars:
    ansible_become: false
  check_mode: false
  register: other_machine_boot
  changed_when: false

- name: Check that this is another machine than the controller
  ansible.builtin.fail:
    msg: >-
      it runs on the controller's own kernel, and labctl never reboots or retunes the controller;
      leave it out with --limit, or run labctl from another machine
  when: lookup('ansible.builtin.file', '/proc/sys/kernel/random/boot_id') in other_machine_boot.stdout
