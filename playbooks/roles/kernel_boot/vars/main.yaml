---
kernel_boot_fact: (?m)^(\w+)=([^\r\n]*)
kernel_boot_change: 'change: ([^\r\n]+)'
kernel_boot_host: "{{ dict(kernel_boot_survey.stdout | regex_findall(kernel_boot_fact)) }}"
kernel_boot_verdict: "{{ dict(kernel_boot_verify.stdout | regex_findall(kernel_boot_fact)) }}"
kernel_boot_arguments: >-
  {{ kernel_package_built.release | quote }} {{ kernel_boot_recipe.algorithm | quote }}
# A shared connection to a host that hangs would wait for ever, and so would the task.
kernel_boot_ssh_args: >-
  -o ControlPath=none -o ServerAliveInterval=5 -o ServerAliveCountMax=4
  {{ hostvars[inventory_hostname].ansible_ssh_args
     | default(lookup('ansible.builtin.config', 'ssh_args', plugin_type='connection', plugin_name='ssh')) }}
