---
kernel_build_downloads: "{{ kernel_build_source.url is defined and not kernel_build_dry_run }}"
kernel_build_source_path: >-
  {{ kernel_build_cache ~ '/sources/' ~ kernel_build_source.sha256
     if kernel_build_source.url is defined else kernel_build_source.path | default('') }}
kernel_build_facts: "{{ dict(kernel_build_run.stdout_lines[1:] | map('split', '=', 1)) }}"
