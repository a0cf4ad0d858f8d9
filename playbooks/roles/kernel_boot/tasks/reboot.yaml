---
- name: Prepare to lose the host
  ansible.builtin.import_tasks: unshare-connection.yaml

- name: Reboot, and wait for the host
  ansible.builtin.reboot:
    reboot_timeout: "{{ kernel_boot_timeout | int }}"
    connect_timeout: 15
    msg: labctl is changing the kernel
  vars:
    ansible_ssh_args: "{{ kernel_boot_ssh_args }}"
  register: kernel_boot_reboot
  failed_when: not kernel_boot_reboot.rebooted | default(false)

- name: Give up on a host that does not answer
  ansible.builtin.include_tasks: silent.yaml
  when: kernel_boot_reboot.msg | default('') is search('Timed out')
