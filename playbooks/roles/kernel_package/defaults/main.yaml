---
# The caller gives kernel_package_recipe, _format, _machine and _base_config, and gets
# kernel_package_built: {release, file, path, headers, headers_path, remark}, with the paths on the
# controller. These four are passed on as kernel_build_host_release and so on.
kernel_package_host_release: ""
kernel_package_host_modules: []
kernel_package_host_drivers: []
kernel_package_trim: false
kernel_package_builder: "{{ groups.get('builder', []) | first | default('localhost') }}"
# The controller's cache. Another builder keeps its own, under its user's home.
kernel_package_cache: "{{ '~/.cache/labctl/kernels' | expanduser }}"
# For a build on the controller: where its log goes, and a process whose end stops it.
kernel_package_scratch: /var/tmp
kernel_package_owner: ""
