---
# A tuning profile's keys. Empty: the host keeps the profile that it was given last.
test_network_tuning: >-
  {{ lookup('ansible.builtin.file', tuning_file) | from_yaml if tuning_file is defined else {} }}
