---
- name: Prepare to lose the host
  ansible.builtin.import_tasks: unshare-connection.yaml

# Twice as long, since a boot after a reset may check the disks.
- name: Wait for the host after its reset
  ansible.builtin.wait_for_connection:
    timeout: "{{ kernel_boot_timeout | int * 2 }}"
    connect_timeout: 15
    sleep: 5
  vars:
    ansible_ssh_args: "{{ kernel_boot_ssh_args }}"
  register: kernel_boot_wait
  failed_when: false

- name: Give up on a host that does not answer
  ansible.builtin.include_tasks: silent.yaml
  when: kernel_boot_wait.msg | default('') is search('timed out')

- name: Check the kernel
  ansible.builtin.include_tasks: verify.yaml
  vars:
    kernel_boot_verify_arguments: ""
    kernel_boot_cause: >-
      hung or had no network: there was no answer for {{ kernel_boot_timeout }} s,
      so the host was {{ kernel_boot_reset }}
