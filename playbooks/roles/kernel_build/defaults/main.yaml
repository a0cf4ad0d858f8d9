---
# One of {package: NAME}, {path: TARBALL_OR_TREE} and {url: ..., sha256: ...}.
# Empty: a linux-source package on the builder, of the host's series if there is one.
kernel_build_source: {}
# Kconfig options, such as {CONFIG_TCP_CONG_HSTCP: "y"}. Each must hold in the final .config.
kernel_build_options: {}
# Patch files on the controller, such as [{file: a.patch, before: "6.13"}].
kernel_build_patches: []
# C files on the controller, by the algorithm that each registers, such as {mine: tcp_mine.c}.
kernel_build_modules: {}
# Goes into the kernel's release, before the start of its content key.
kernel_build_name: labctl
kernel_build_cache: ~/.cache/labctl/kernels
# Gets the build's inputs, `log` and `result`.
kernel_build_workspace: "{{ kernel_build_cache }}/last-request"
# A process on the builder whose end stops the build.
kernel_build_owner: ""
# uml (the virtual lab's program), deb or rpm.
kernel_build_format: uml
# For uml: false saves time, but then no option or patch may need a driver for real hardware.
kernel_build_unpack_drivers: true
# For a package: the text of the .config to start from.
kernel_build_base_config: ""
# Only look in the cache.
kernel_build_dry_run: false
# For a package: the host's `uname -m`, which must be the builder's.
kernel_build_machine: ""
# For a package: the release of the host's own kernel.
kernel_build_host_release: ""
# For a package: the modules that the host uses, and whether to build only those.
kernel_build_host_modules: []
kernel_build_trim: false
# For a package: drivers without which the build is refused, such as ["i40e the port eno1"].
kernel_build_host_drivers: []
