---
- name: Clear the patches and modules of an earlier request
  ansible.builtin.file:
    path: "{{ kernel_build_workspace }}/{{ item }}"
    state: absent
  loop: [patches, modules]
  changed_when: false

- name: Make the build's folders
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: >-
    {{ [kernel_build_workspace ~ '/patches', kernel_build_workspace ~ '/modules']
       + ([kernel_build_cache ~ '/sources'] if kernel_build_downloads else []) }}
  changed_when: false

- name: Download the source
  ansible.builtin.get_url:
    url: "{{ kernel_build_source.url }}"
    checksum: "sha256:{{ kernel_build_source.sha256 }}"
    dest: "{{ kernel_build_cache }}/sources/{{ kernel_build_source.sha256 }}"
    mode: "0644"
  register: kernel_build_download
  when: kernel_build_downloads

- name: Stage the options
  ansible.builtin.copy:
    content: |
      # Ansible takes an empty text for none, and a recipe may have no options.
      {% for name, value in kernel_build_options | dictsort %}
      {{ name }}={{ value }}
      {% endfor %}
    dest: "{{ kernel_build_workspace }}/options"
    mode: "0644"
  changed_when: false

- name: Stage the patches
  ansible.builtin.copy:
    src: "{{ item.file }}"
    dest: "{{ kernel_build_workspace }}/patches/{{ '%03d' % index }}_{{ item.before | default('') }}_{{ item.file | basename }}"
    mode: "0644"
  loop: "{{ kernel_build_patches }}"
  loop_control:
    index_var: index
  changed_when: false

- name: Stage the modules
  ansible.builtin.copy:
    src: "{{ item.value }}"
    dest: "{{ kernel_build_workspace }}/modules/tcp_{{ item.key }}.c"
    mode: "0644"
  loop: "{{ kernel_build_modules | dict2items }}"
  changed_when: false

- name: Stage the base config and what the host needs
  ansible.builtin.copy:
    content: "{{ item.value }}\n"
    dest: "{{ kernel_build_workspace }}/{{ item.key }}"
    mode: "0644"
  with_dict:
    base.config: "{{ kernel_build_base_config }}"
    host-modules: "{{ kernel_build_host_modules | join('\n') }}"
    host-drivers: "{{ kernel_build_host_drivers | join('\n') }}"
  loop_control:
    label: "{{ item.key }}"
  when: kernel_build_format != 'uml'
  changed_when: false

- name: Stage the build scripts
  ansible.builtin.copy:
    src: "{{ item.value }}"
    dest: "{{ kernel_build_workspace }}/{{ item.key }}"
    mode: "0644"
  with_dict:
    build-kernel.sh: build-kernel.sh
    quick-cc.sh: quick-cc.sh
    format.sh: "{{ 'uml.sh' if kernel_build_format == 'uml' else 'package.sh' }}"
  changed_when: false

- name: Build the kernel, unless the cache has it
  ansible.builtin.command:
    argv: [setsid, --wait, bash, build-kernel.sh]
    chdir: "{{ kernel_build_workspace }}"
  environment:
    SOURCE: "{{ kernel_build_download.dest | default(kernel_build_source_path) }}"
    PACKAGE: "{{ kernel_build_source.package | default('') }}"
    CACHE: "{{ kernel_build_cache }}"
    NAME: "{{ kernel_build_name }}"
    FORMAT: "{{ kernel_build_format }}"
    MACHINE: "{{ kernel_build_machine }}"
    HOST_RELEASE: "{{ kernel_build_host_release }}"
    TRIM: "{{ 'yes' if kernel_build_trim | bool else '' }}"
    DRIVERS: "{{ 'yes' if kernel_build_unpack_drivers | bool else '' }}"
    OWNER: "{{ kernel_build_owner }}"
    DRY_RUN: "{{ 'yes' if kernel_build_dry_run else '' }}"
  register: kernel_build_run
  changed_when: kernel_build_run.stdout is not match('cached ')

- name: Note where the kernel is
  ansible.builtin.set_fact:
    kernel_build_result:
      outcome: "{{ kernel_build_run.stdout.split() | first }}"
      folder: "{{ kernel_build_run.stdout_lines[0].partition(' ') | last }}"
      release: "{{ kernel_build_facts.release | default('') }}"
      file: "{{ kernel_build_facts.file | default('') }}"
      headers: "{{ kernel_build_facts.headers | default('') }}"
      remark: "{{ kernel_build_facts.remark }}"
