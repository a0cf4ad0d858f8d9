---
- name: Wait for hosts that were reset, and say how their last kernel fared
  hosts: "{{ lab_hosts | default('all') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Recover the senders and receivers
      ansible.builtin.include_role:
        name: kernel_boot
        tasks_from: recover
      when: labctl_address is defined
