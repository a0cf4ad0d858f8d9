---
- name: Ask for a reset
  ansible.builtin.debug:
    msg:
      silent: true

- name: Say that the host is not back
  ansible.builtin.fail:
    msg: no answer over SSH for {{ kernel_boot_timeout }} s after a boot, and the host is NOT back
