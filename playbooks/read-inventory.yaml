---
# Lets Ansible itself render templates and open vaults, so that labctl sees what playbooks see.
- name: Read the inventory
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    wanted: >-
      ^(labctl_.*|ansible_(connection|host|port|user|password|private_key_file|become|ssh_(host|port|user|pass|private_key_file|common_args|extra_args)))$
    listing: |
      {% for host in groups['all'] or ['localhost'] %}
      {% set variables = hostvars[host] %}
      {% for name in variables.keys() | select('match', wanted) %}
      {{ [host, name, variables[name]] | to_json(vault_to_text=true) }}
      {% endfor %}
      {{ [host, 'login', variables | labctl_login] | to_json }}
      {{ [host, 'groups', variables.group_names if groups['all'] else none] | to_json }}
      {% endfor %}
      A last line, so that Ansible never takes the text for a list.
  tasks:
    - name: Write each host's variables where only labctl reads them
      ansible.builtin.set_fact:
        written: "{{ listing | labctl_write(destination) }}"
