---
kernel_package_is_local: >-
  {{ hostvars[kernel_package_builder].ansible_connection | default('ssh') == 'local' }}
# Of the hosts that need the same build, the first asks for it.
kernel_package_asker: >-
  {{ ansible_play_hosts | map('extract', hostvars)
     | selectattr('kernel_package_request', 'defined')
     | selectattr('kernel_package_request', 'eq', kernel_package_request)
     | map(attribute='inventory_hostname') | first }}
kernel_package_path: >-
  {{ kernel_build_result.folder if kernel_package_is_local | bool
     else kernel_package_cache ~ '/fetched' }}/{{ kernel_build_result.file }}
