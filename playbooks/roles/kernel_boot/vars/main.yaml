---
kernel_boot_fact: (?m)^(\w+)=([^\r\n]*)
kernel_boot_change: 'change: ([^\r\n]+)'
kernel_boot_driver: 'driver=([^\r\n]+)'
kernel_boot_remark: 'remark=([^\r\n]+)'
# The headers come first, so that DKMS finds them when the kernel is installed.
kernel_boot_packages: >-
  {{ ([kernel_package_built.headers_path] if kernel_package_built.headers else [])
     + [kernel_package_built.path] }}
kernel_boot_host: "{{ dict(kernel_boot_survey.stdout | regex_findall(kernel_boot_fact)) }}"
kernel_boot_verdict: "{{ dict(kernel_boot_verify.stdout | regex_findall(kernel_boot_fact)) }}"
kernel_boot_arguments: >-
  {{ kernel_package_built.release | quote }} {{ kernel_boot_recipe.algorithm | quote }}
