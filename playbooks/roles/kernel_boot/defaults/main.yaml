---
# The recipe's keys and its name. labctl gives each host's in kernel_recipes.
kernel_boot_recipe: >-
  {{ kernel_recipes[inventory_hostname] if kernel_recipes is defined
     else lookup('ansible.builtin.template', 'recipe.yaml.j2') | trim | from_yaml }}
# Seconds from asking for a reboot to an answer over SSH. A server's firmware takes minutes.
kernel_boot_timeout: "{{ labctl_boot_timeout | default(900) }}"
# What was done to a host that did not answer.
kernel_boot_reset: "{{ kernel_resets[inventory_hostname] | default('reset by hand') }}"
# Which modules are built: those `used` by the host and by trials, or `all` of the config's.
kernel_boot_modules: "{{ labctl_kernel_modules | default('all' if labctl_kernel_base_config is defined else 'used') }}"
