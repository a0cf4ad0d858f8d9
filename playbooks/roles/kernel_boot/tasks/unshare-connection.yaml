---
# A shared connection to a host that hangs would wait for ever, and so would the task.
- name: Close the shared connection
  ansible.builtin.meta: reset_connection

- name: Choose how to connect while the host boots
  ansible.builtin.set_fact:
    kernel_boot_ssh_args: >-
      -o ControlPath=none -o ServerAliveInterval=10 -o ServerAliveCountMax=4
      {{ ansible_ssh_args
         | default(lookup('ansible.builtin.config', 'ssh_args', plugin_type='connection', plugin_name='ssh')) }}
