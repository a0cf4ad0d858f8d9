---
- name: Tell which hosts need the same build
  ansible.builtin.set_fact:
    kernel_package_request: >-
      {{ [kernel_package_recipe, kernel_package_format, kernel_package_machine, kernel_package_base_config,
          kernel_package_host_release, kernel_package_trim, kernel_package_host_modules]
         | to_json(sort_keys=true) | hash('sha256') }}

- name: Choose who asks the builder
  ansible.builtin.set_fact:
    kernel_package_from: "{{ kernel_package_asker }}"

- name: Build the package
  ansible.builtin.include_tasks: build.yaml
  when: kernel_package_from == inventory_hostname

- name: Stop where the build failed
  ansible.builtin.fail:
    msg: its kernel, the same as that of {{ kernel_package_from }}, was not built
  when: hostvars[kernel_package_from].kernel_package_result is not defined

- name: Note where the package is
  ansible.builtin.set_fact:
    kernel_package_built: "{{ hostvars[kernel_package_from].kernel_package_result }}"
