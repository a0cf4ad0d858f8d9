---
- name: Work on the builder
  delegate_to: "{{ kernel_package_builder }}"
  check_mode: false
  vars:
    ansible_become: false
  block:
    - name: Make a workspace
      ansible.builtin.tempfile:
        state: directory
        path: "{{ kernel_package_scratch if kernel_package_is_local | bool else '/var/tmp' }}"
        prefix: labctl-request.
      register: kernel_package_workspace
      changed_when: false

    - name: Build the kernel
      ansible.builtin.import_role:
        name: kernel_build
      vars:
        kernel_build_name: "{{ kernel_package_recipe.name }}"
        kernel_build_source: "{{ kernel_package_recipe.source }}"
        kernel_build_options: "{{ kernel_package_recipe.config }}"
        kernel_build_patches: "{{ kernel_package_recipe.patches }}"
        kernel_build_modules: "{{ kernel_package_recipe.modules | default({}) }}"
        kernel_build_format: "{{ kernel_package_format }}"
        kernel_build_machine: "{{ kernel_package_machine }}"
        kernel_build_base_config: "{{ kernel_package_base_config }}"
        kernel_build_host_release: "{{ kernel_package_host_release }}"
        kernel_build_host_modules: "{{ kernel_package_host_modules }}"
        kernel_build_host_drivers: "{{ kernel_package_host_drivers }}"
        kernel_build_trim: "{{ kernel_package_trim }}"
        kernel_build_workspace: "{{ kernel_package_workspace.path }}"
        kernel_build_cache: "{{ kernel_package_cache if kernel_package_is_local | bool else '~/.cache/labctl/kernels' }}"
        kernel_build_owner: "{{ kernel_package_owner if kernel_package_is_local | bool else '' }}"
        kernel_build_dry_run: "{{ ansible_check_mode }}"

    - name: Fetch the packages
      ansible.builtin.fetch:
        src: "{{ kernel_build_result.folder }}/{{ item }}"
        dest: "{{ kernel_package_folder }}/{{ item }}"
        flat: true
      loop: "{{ kernel_package_files }}"
      when: not (ansible_check_mode or kernel_package_is_local | bool)
      changed_when: false
  always:
    - name: Remove the workspace
      ansible.builtin.file:
        path: "{{ kernel_package_workspace.path }}"
        state: absent
      when: kernel_package_workspace.path is defined
      changed_when: false

- name: Offer the package to the other hosts
  ansible.builtin.set_fact:
    kernel_package_result: "{{ kernel_build_result | combine(kernel_package_paths) }}"

- name: Say what was built
  ansible.builtin.debug:
    msg:
      changes:
        - build {{ kernel_build_result.release or kernel_package_recipe.name }} on {{ kernel_package_builder }}
  when: kernel_build_result.outcome != 'cached'
