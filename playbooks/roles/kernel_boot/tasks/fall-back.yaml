---
- name: Reboot into the good kernel
  ansible.builtin.import_tasks: reboot.yaml

- name: Read the release
  ansible.builtin.raw: uname -r
  register: kernel_boot_uname
  changed_when: false

- name: Report the kernel's fault
  ansible.builtin.fail:
    msg: >-
      {{ kernel_boot_verdict.release }} booted, but {{ kernel_boot_verdict.fault }}.
      The host is {{ 'back on the good kernel,' if kernel_boot_now == kernel_boot_verdict.good
      else 'NOT back on the good kernel: it runs' }} {{ kernel_boot_now }}.
  vars:
    kernel_boot_now: "{{ kernel_boot_uname.stdout.split() | last }}"
