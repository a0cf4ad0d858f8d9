---
- name: Check the release, the algorithm and the test network
  ansible.builtin.script:
    cmd: boot.sh verify {{ kernel_boot_verify_arguments }}
    executable: /bin/bash
  register: kernel_boot_verify
  changed_when: false

- name: Report a kernel that did not come up
  ansible.builtin.fail:
    msg: >-
      {{ kernel_boot_verdict.release }}
      {{ kernel_boot_cause | default('did not come up, and the host fell back by itself') }}
      ({{ kernel_boot_verdict.evidence or 'it left no record; watch the console to see why' }}).
      The host is {{ 'back on the good kernel,' if kernel_boot_verdict.running == kernel_boot_verdict.good
      else 'NOT back on the good kernel: it runs' }} {{ kernel_boot_verdict.running }}.
  when: kernel_boot_verdict.running != kernel_boot_verdict.release

- name: Leave a kernel that is of no use
  ansible.builtin.include_tasks: fall-back.yaml
  when: kernel_boot_verdict.fault | length > 0

- name: Say what the host runs
  ansible.builtin.debug:
    msg:
      running: "{{ kernel_boot_verdict.running }}"
