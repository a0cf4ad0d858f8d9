---
- name: Check the host
  ansible.builtin.import_tasks: check.yaml

# What does not read back is not kept for the next boot.
- name: Set up the test interfaces and the tuning, read them back and keep them
  ansible.builtin.script:
    cmd: labctl-network {{ 'plan' if ansible_check_mode else 'apply' }}
    executable: /bin/bash
  environment: "{{ test_network_environment }}"
  check_mode: false
  register: test_network_run
  changed_when: "'change: ' in test_network_run.stdout"

- name: Say which settings differed
  ansible.builtin.debug:
    msg:
      changes: "{{ test_network_run.stdout | regex_findall('change: ([^\\r\\n]+)') }}"
  when: "'change: ' in test_network_run.stdout"

- name: Say what the hardware lacks
  ansible.builtin.debug:
    msg:
      skipped: "{{ test_network_run.stdout | regex_findall('skipped: ([^\\r\\n]+)') | unique }}"
  when: "'skipped: ' in test_network_run.stdout"
