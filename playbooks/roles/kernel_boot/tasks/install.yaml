---
- name: Pin the good kernel
  ansible.builtin.script:
    cmd: boot.sh prepare {{ kernel_package_built.release | quote }}
    executable: /bin/bash
  environment:
    DRY_RUN: "{{ 'yes' if ansible_check_mode else '' }}"
  check_mode: false
  register: kernel_boot_pin
  changed_when: "'change: ' in kernel_boot_pin.stdout"

- name: Install it, unless it is there
  when: not ansible_check_mode and 'installed=no' in kernel_boot_pin.stdout
  block:
    - name: Copy the package
      ansible.builtin.copy:
        src: "{{ kernel_package_built.path }}"
        dest: /var/lib/labctl/{{ kernel_package_built.file }}
        mode: "0644"

    - name: Install the package
      ansible.builtin.script:
        cmd: >-
          boot.sh install {{ kernel_package_built.release | quote }}
          /var/lib/labctl/{{ kernel_package_built.file | quote }}
        executable: /bin/bash

- name: Say what changed
  ansible.builtin.debug:
    msg:
      changes: >-
        {{ kernel_boot_pin.stdout | regex_findall(kernel_boot_change)
           + (['install ' ~ (kernel_package_built.release or 'that kernel')]
              if 'installed=no' in kernel_boot_pin.stdout else []) }}
  when: kernel_boot_pin.stdout is search('change.|installed=no')
