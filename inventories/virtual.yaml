# The virtual lab: real Linux TCP in virtual time, with whatever hosts the flows name.
all:
  vars:
    labctl_testbed: virtual
    # The kernel's source. By default, the newest linux-source package that is installed.
    # labctl_kernel_source: {package: linux-source-6.12}
    # labctl_kernel_source: {path: ../linux-6.12.tar.xz}    # a tarball or a tree
    # labctl_kernel_source: {url: "https://mirror.invalid/linux-6.12.tar.xz", sha256: "..."}
  children:
    builder:
      hosts:
        localhost:
          ansible_connection: local
          ansible_python_interpreter: "{{ ansible_playbook_python }}"
