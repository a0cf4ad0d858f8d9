---
- name: Check the host
  ansible.builtin.import_tasks: check.yaml

# First the live settings: what does not read back is not kept for the next boot.
- name: Set up the test interface and the tuning, and read them back
  ansible.builtin.script:
    cmd: labctl-network {{ 'plan' if ansible_check_mode else 'apply' }}
    executable: /bin/bash
  environment: "{{ test_network_environment }}"
  check_mode: false
  register: test_network_run
  changed_when: "'change: ' in test_network_run.stdout"

- name: Keep them for every boot
  ansible.builtin.copy:
    content: "{{ item.content | trim }}\n"
    dest: "{{ item.path }}"
    mode: "{{ item.mode | default('0644') }}"
  loop: "{{ test_network_files | selectattr('content', 'truthy') }}"
  loop_control:
    label: "{{ item.path }}"
  register: test_network_kept

- name: Enable the service that applies them
  ansible.builtin.file:
    src: /etc/systemd/system/labctl-network.service
    dest: /etc/systemd/system/multi-user.target.wants/labctl-network.service
    state: link
    force: true
    follow: false

- name: Say which settings differed
  ansible.builtin.debug:
    msg:
      changes: "{{ test_network_changes }}"
  when: test_network_changes | length > 0
