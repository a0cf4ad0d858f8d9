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

- name: Keep the ports' names, and remember the modules
  ansible.builtin.script:
    cmd: hardware.sh keep {{ kernel_boot_host.good | quote }}
    executable: /bin/bash
  environment:
    DRY_RUN: "{{ 'yes' if ansible_check_mode else '' }}"
  check_mode: false
  register: kernel_boot_keep
  changed_when: "'change: ' in kernel_boot_keep.stdout"

- name: Install it, unless it is there
  when: not ansible_check_mode and 'installed=no' in kernel_boot_pin.stdout
  block:
    - name: Copy the packages
      ansible.builtin.copy:
        src: "{{ item }}"
        dest: /var/lib/labctl/{{ item | basename }}
        mode: "0644"
      loop: "{{ kernel_boot_packages }}"

    - name: Install the packages
      ansible.builtin.script:
        cmd: >-
          boot.sh install {{ kernel_package_built.release | quote }}
          {{ kernel_boot_packages | map('basename') | map('regex_replace', '^', '/var/lib/labctl/')
             | map('quote') | join(' ') }}
        executable: /bin/bash

- name: Say what changed
  ansible.builtin.debug:
    msg:
      changes: >-
        {{ (kernel_boot_pin.stdout ~ kernel_boot_keep.stdout) | regex_findall(kernel_boot_change)
           + (['install ' ~ (kernel_package_built.release or 'that kernel')]
              if 'installed=no' in kernel_boot_pin.stdout else []) }}
  when: (kernel_boot_pin.stdout ~ kernel_boot_keep.stdout) is search('change.|installed=no')
