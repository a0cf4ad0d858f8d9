---
kernel_package_is_local: >-
  {{ hostvars[kernel_package_builder].ansible_connection | default('ssh') == 'local' }}
# Of the hosts that need the same build, the first asks for it.
kernel_package_asker: >-
  {{ ansible_play_hosts | map('extract', hostvars)
     | selectattr('kernel_package_request', 'defined')
     | selectattr('kernel_package_request', 'eq', kernel_package_request)
     | map(attribute='inventory_hostname') | first }}
kernel_package_folder: >-
  {{ kernel_build_result.folder if kernel_package_is_local | bool
     else kernel_package_cache ~ '/fetched' }}
kernel_package_files: >-
  {{ [kernel_build_result.file]
     + (['headers/' ~ kernel_build_result.headers] if kernel_build_result.headers else []) }}
kernel_package_paths:
  path: "{{ kernel_package_folder }}/{{ kernel_build_result.file }}"
  headers_path: "{{ kernel_package_folder }}/headers/{{ kernel_build_result.headers }}"
