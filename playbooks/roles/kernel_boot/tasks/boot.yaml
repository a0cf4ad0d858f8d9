---
- name: Check that the kernel has the drivers
  ansible.builtin.script:
    cmd: hardware.sh check {{ kernel_boot_host.good | quote }} {{ kernel_package_built.release | quote }}
    executable: /bin/bash
  register: kernel_boot_drivers
  changed_when: false

- name: Say which drivers differ
  ansible.builtin.debug:
    msg:
      remarks: "{{ kernel_boot_drivers.stdout | regex_findall(kernel_boot_remark) }}"
  when: "'remark=' in kernel_boot_drivers.stdout"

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
