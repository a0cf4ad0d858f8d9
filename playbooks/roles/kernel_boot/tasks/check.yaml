---
- name: Check that the host is not the controller
  ansible.builtin.include_role:
    name: other_machine

- name: Check that the host could fall back
  ansible.builtin.script:
    cmd: boot.sh survey {{ kernel_boot_recipe.name | quote }}
    executable: /bin/bash
  environment:
    WANT_CONFIG: "{{ '' if labctl_kernel_base_config is defined else 'yes' }}"
  check_mode: false
  register: kernel_boot_survey
  changed_when: false
