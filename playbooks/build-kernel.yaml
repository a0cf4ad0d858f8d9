---
- name: Build a kernel
  hosts: builder
  gather_subset: [min]
  roles:
    - kernel_build
