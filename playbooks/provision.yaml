---
# `labctl provision`, but for resets through a BMC:
#   ansible-playbook -i INVENTORY provision.yaml -e recipe_file=$PWD/kernels/hstcp.yaml \
#     [-e tuning_file=$PWD/experiments/tuning/sandia-2004.yaml] [--limit HOSTS] [--check]
- name: Check the hosts
  ansible.builtin.import_playbook: check-hosts.yaml

- name: Configure the hosts
  ansible.builtin.import_playbook: configure-hosts.yaml

- name: Boot the kernel
  ansible.builtin.import_playbook: boot-kernel.yaml
