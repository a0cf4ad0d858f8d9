---
- name: Install the tools
  ansible.builtin.script:
    cmd: >-
      install-tools.sh
      {% for program, package in tools_packages.items() %}
      {{ [program, package.apt, package.dnf] | join(':') | quote }}
      {% endfor %}
    executable: /bin/sh
  environment:
    DRY_RUN: "{{ 'yes' if ansible_check_mode else '' }}"
    PROGRAM_TOOLS: >-
      {{ tools_programs | rejectattr('is_optional') | map(attribute='needs') | flatten | join(' ')
      if labctl_address is defined else '' }}
    SHIPPED_TOOLS: >-
      {{ tools_programs | selectattr('is_optional') | map(attribute='needs') | flatten | join(' ')
      if labctl_address is defined else '' }}
    MODULE_TOOLS: >-
      {% for program, package in tools_module_packages.items() if labctl_address is defined -%}
      {{ [program, package.apt, package.dnf] | join(':') }} {% endfor %}
  check_mode: false
  register: tools_run
  changed_when: "'change: ' in tools_run.stdout"

- name: Say which tools were missing
  ansible.builtin.debug:
    msg:
      changes: "{{ tools_run.stdout | regex_findall('change: ([^\\r\\n]+)') }}"
  when: "'change: ' in tools_run.stdout"

- name: Say what could not be installed
  ansible.builtin.debug:
    msg:
      warnings: "{{ tools_run.stdout | regex_findall('warning: ([^\\r\\n]+)') }}"
  when: "'warning: ' in tools_run.stdout"
