"""The guest's hosts and cables: each host has one link, to a bridge that is the emulator."""

from ipaddress import IPv4Address

from labctl.plan.trial import Setup
from labctl.spec.topology import Host, Netem, Topology

_NETWORK = IPv4Address("198.18.0.0")
_INTERFACE = "eth0"
# Two machines on one switch are about this far apart.
_LAN_RTT_S = 100e-6
# With none, every repetition would be the same.
_ACK_JITTER_S = 5e-6
# TCP would otherwise send bundles of packets, which a queue counts and loses as one.
_ONE_PACKET_AT_A_TIME = "gso_max_segs 1"


def topology(setup: Setup) -> Topology:
    middle = "emulator"
    while middle in setup.endpoints:
        middle += "_"
    ports = [f"port{number}" for number in range(1, len(setup.endpoints) + 1)]
    return Topology(
        hosts={
            name: Host(interface=_INTERFACE, address=str(_NETWORK + number))
            for number, name in enumerate(setup.endpoints, 1)
        },
        path=Netem(
            host=middle,
            sender_ports=ports[: len(setup.senders)],
            receiver_ports=ports[len(setup.senders) :],
            least_rtt_s=_LAN_RTT_S,
            ack_jitter_s=_ACK_JITTER_S,
            shapes_access=True,
        ),
    )


def wiring(lab: Topology) -> str:
    """The shell that makes the topology."""
    assert isinstance(lab.path, Netem)
    middle = lab.path.host
    ports = dict(zip(lab.hosts, lab.path.ports, strict=True))
    machine = [f"netns add {name}" for name in (middle, *lab.hosts)]
    bridge = ["link add name bridge up type bridge mcast_snooping 0"]
    hosts = ""
    for name, host in lab.hosts.items():
        machine.append(
            f"link add name {_INTERFACE} address {_mac(host)} netns {name} {_ONE_PACKET_AT_A_TIME} "
            f"type veth peer name {ports[name]} netns {middle} {_ONE_PACKET_AT_A_TIME}"
        )
        bridge.append(f"link set dev {ports[name]} master bridge up")
        neighbours = (
            f"neigh add {other.address} lladdr {_mac(other)} dev {_INTERFACE} nud permanent"
            for other in lab.hosts.values()
            if other != host
        )
        own = [f"address add {host.address}/24 dev {_INTERFACE}", f"link set dev {_INTERFACE} up"]
        hosts += _batch(f"ip -n {name}", [*own, *neighbours])
    return _batch("ip", machine) + _batch(f"ip -n {middle}", bridge) + hosts


def _mac(host: Host) -> str:
    return "02:00:" + IPv4Address(host.address).packed.hex(":")


def _batch(program: str, lines: list[str]) -> str:
    quoted = "".join(f"  '{line}' \\\n" for line in lines)
    return f"printf '%s\\n' \\\n{quoted}  | {program} -batch -\n"
