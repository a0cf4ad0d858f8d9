---
- name: Choose the kernel for the next boot only
  ansible.builtin.script:
    cmd: boot.sh arm {{ kernel_boot_arguments }}
    executable: /bin/bash

- name: Say that the host reboots
  ansible.builtin.debug:
    msg:
      changes: ["reboot once into {{ kernel_package_built.release }}"]

- name: Reboot into the new kernel
  ansible.builtin.import_tasks: reboot.yaml
