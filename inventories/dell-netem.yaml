# Three Dell servers, and a fourth that routes between them and emulates the path.
# Copy it to inventories/default.yaml and put in your own names; docs/inventory.md has every key.
#
#   client1 --+
#             +-- ens1f0 [emulator] ens1f1 -- server
#   client2 --+
all:
  vars:
    ansible_user: lab                  # root, or one who may sudo without a password
    labctl_interface: ens1f0           # never the interface that SSH comes in by
    labctl_bmc:                        # resets a host whose new kernel hangs
      kind: redfish
      address: "idrac-{{ inventory_hostname }}.lab.invalid"
      user: root
      password: "{{ vault_idrac_password | default('') }}"  # from a vault in group_vars/
      verify_tls: false                # a factory certificate is self-signed; ca_file is safer
    labctl_paths:
      default:
        emulator: netem
        host: emulator
        sender_ports: [ens1f0]
        receiver_ports: [ens1f1]
        receivers: [server]
        known: {access: 10Gbit}
  children:
    clients:
      vars:
        labctl_routes: [{to: 198.18.2.0/24, via: 198.18.1.254}]
      hosts:
        client1: {ansible_host: client1.lab.invalid, labctl_address: 198.18.1.1/24}
        client2: {ansible_host: client2.lab.invalid, labctl_address: 198.18.1.2/24}
    servers:
      hosts:
        server:
          ansible_host: server.lab.invalid
          labctl_address: 198.18.2.1/24
          labctl_routes: [{to: 198.18.1.0/24, via: 198.18.2.254}]
          labctl_cpus: 2-5             # near the NIC
    builder:                           # builds the kernels; without this group, the controller does
      hosts:
        emulator: {ansible_host: emulator.lab.invalid}
