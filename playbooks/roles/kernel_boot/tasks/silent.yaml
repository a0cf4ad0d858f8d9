---
- name: Ask for a reset
  ansible.builtin.debug:
    msg:
      silent: true

- name: Say that the host is not back
  ansible.builtin.fail:
    msg: no answer over SSH since the boot (labctl_boot_timeout is {{ kernel_boot_timeout }} s), and the host is NOT back
