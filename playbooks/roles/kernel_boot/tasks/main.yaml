---
- name: Check the host
  ansible.builtin.import_tasks: check.yaml

- name: Ask which modules and drivers the host uses
  ansible.builtin.script:
    cmd: hardware.sh survey {{ kernel_boot_host.good | quote }}
    executable: /bin/bash
  check_mode: false
  register: kernel_boot_hardware
  changed_when: false

- name: Get the kernel's package
  ansible.builtin.include_role:
    name: kernel_package
  vars:
    kernel_package_recipe: "{{ kernel_boot_recipe }}"
    kernel_package_format: "{{ kernel_boot_host.format }}"
    kernel_package_machine: "{{ kernel_boot_host.machine }}"
    kernel_package_base_config: >-
      {{ lookup('ansible.builtin.file', [inventory_dir, labctl_kernel_base_config | expanduser] | path_join)
         if labctl_kernel_base_config is defined else kernel_boot_host.config | b64decode }}
    kernel_package_trim: "{{ kernel_boot_modules == 'used' }}"
    kernel_package_host_release: "{{ kernel_boot_host.good }}"
    kernel_package_host_modules: "{{ dict(kernel_boot_hardware.stdout | regex_findall(kernel_boot_fact)).modules.split() }}"
    kernel_package_host_drivers: "{{ kernel_boot_hardware.stdout | regex_findall(kernel_boot_driver) }}"

- name: Say how the source differs from the host's kernel
  ansible.builtin.debug:
    msg:
      remarks: ["{{ kernel_package_built.remark }}"]
  when: kernel_package_built.remark | length > 0

- name: Install the kernel
  ansible.builtin.import_tasks: install.yaml

- name: Say that the host would reboot
  ansible.builtin.debug:
    msg:
      changes: ["reboot once into {{ kernel_package_built.release or 'that kernel' }}"]
  when: ansible_check_mode and kernel_boot_host.running != kernel_package_built.release
  changed_when: true

- name: Boot the kernel once
  ansible.builtin.include_tasks: boot.yaml
  when: not ansible_check_mode and kernel_boot_host.running != kernel_package_built.release

- name: Check the kernel
  ansible.builtin.include_tasks: verify.yaml
  vars:
    kernel_boot_verify_arguments: >-
      {{ kernel_boot_arguments if kernel_boot_host.running == kernel_package_built.release else '' }}
  when: not ansible_check_mode
