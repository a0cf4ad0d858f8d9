---
# The caller gives kernel_package_recipe, _format, _machine and _base_config, and gets
# kernel_package_built: {release, file, path}, with `path` on the controller.
kernel_package_builder: "{{ groups.get('builder', []) | first | default('localhost') }}"
# The controller's cache. Another builder keeps its own, under its user's home.
kernel_package_cache: "{{ '~/.cache/labctl/kernels' | expanduser }}"
# For a build on the controller: where its log goes, and a process whose end stops it.
kernel_package_scratch: /var/tmp
kernel_package_owner: ""
