"""From an inventory and its hosts' own answers to the topology that bundles are compiled for."""

from collections.abc import Mapping

from labctl.instruments import ping
from labctl.plan.trial import DEFAULT_MTU, Setup
from labctl.remote.host import HostError, Remote
from labctl.remote.survey import HostSurvey, Interface
from labctl.spec.experiment import Cell
from labctl.spec.inventory import Inventory
from labctl.spec.lab_variables import NamedPath
from labctl.spec.topology import Emulation, Host, Topology
from labctl.spec.validation import suggest


def review(inventory: Inventory, cell: Cell, setup: Setup) -> None:
    """Refuse what the inventory's hosts and paths cannot do."""
    taken: dict[tuple[str | None, str | None], str | None] = {}
    for path in setup.by_link:
        _review_path(inventory, cell, path)
        named, label = named_path(inventory, path), path.link.label
        ports = [(named.host, port) for port in named.ports]
        ends = [(host, end_of(inventory, path, host)[0]) for host in path.endpoints]
        for used in [(None, path.link.name), *ports, *ends]:
            if taken.setdefault(used, label) != label:
                raise cell.origin("paths", label or "").error(
                    f"shares {' on '.join(filter(None, used[::-1]))} with the path "
                    f"'{taken[used]}'; each needs an inventory path with 'ends' of its own"
                )


def _review_path(inventory: Inventory, cell: Cell, setup: Setup) -> None:
    path = named_path(inventory, setup)
    for flow in setup.flows:
        for key, host in (("from", flow.sender), ("to", flow.receiver)):
            origin = cell.origin("flows", flow.index, key)
            if host not in inventory.endpoints:
                cure = suggest(host, inventory.endpoints)
                raise origin.error(f"the inventory has no '{host}' with a labctl_address; {cure}")
            if not end_of(inventory, setup, host)[1]:
                wanted = "address6" if setup.link.ipv6 else "address"
                where = f"{wanted} in the path's ends" if host in path.ends else f"labctl_{wanted}"
                raise origin.error(f"the inventory gives '{host}' no {where}; add it")
            if path.ports and host == path.host:
                raise origin.error(
                    f"'{host}' is the path's {path.emulator} emulator; name another host"
                )


def named_path(inventory: Inventory, setup: Setup) -> NamedPath:
    return inventory.path_called(setup.link.name)


def end_of(inventory: Inventory, setup: Setup | None, host: str) -> tuple[str, str]:
    """A host's interface and address on the setup's path; empty if the inventory has none."""
    ends = named_path(inventory, setup).ends if setup else {}
    end = ends.get(host) or inventory.hosts[host].lab
    address = end.address6 if setup and setup.link.ipv6 else end.address
    return end.interface or "", str(address.ip) if address else ""


def emulation_of(path: NamedPath, surveys: Mapping[str, HostSurvey]) -> Emulation:
    def by_name(ports: list[str]) -> list[str]:
        return [_interface(surveys, path.host or "", port).name for port in ports]

    return Emulation(
        **path.model_dump(include={"emulator", "host", "apply", "reset", "change", "options"}),
        sender_ports=by_name(path.sender_ports),
        receiver_ports=by_name(path.receiver_ports),
    )


def topology_of(
    inventory: Inventory,
    surveys: Mapping[str, HostSurvey],
    setup: Setup,
    bare_rtts_s: Mapping[str | None, float],
) -> Topology:
    """`bare_rtts_s` is by the inventory's name for a path; one that is not there counts as 0."""
    return Topology.joining(
        [
            _link_topology(inventory, surveys, own, bare_rtts_s.get(own.link.name, 0.0))
            for own in setup.by_link
        ]
    )


def _link_topology(
    inventory: Inventory, surveys: Mapping[str, HostSurvey], setup: Setup, bare_rtt_s: float
) -> Topology:
    hosts, mtus = {}, []
    for name in setup.endpoints:
        variables = inventory.hosts[name].lab
        wanted, address = end_of(inventory, setup, name)
        interface = _interface(surveys, name, wanted)
        mtus.append(interface.mtu)
        hosts[name] = Host(
            interface=interface.name,
            address=address,
            cpus=variables.cpus,
            kernel=surveys[name].release,
        )
    emulation = emulation_of(named_path(inventory, setup), surveys)
    return Topology(
        hosts=hosts,
        path=emulation.turned_round() if setup.link.is_back else emulation,
        mtu=min(mtus, default=DEFAULT_MTU),
        bare_rtt_s=bare_rtt_s,
    )


def idle_rtt_s(sender: Remote, address: str) -> float | None:
    """None if nothing answers, though a switch port has had time to wake."""
    once, waking_s = ping.once(address, patience_s=3), ping.SWITCH_PORT_WAKING_S
    script = (
        f"until {once}; do ((SECONDS < {waking_s})) || exit 0; sleep 0.2; done\n"
        f"for _ in 1 2 3 4; do {once} || break; done"
    )
    try:
        return ping.least_rtt_s(sender.ask(script))
    except ValueError:
        return None


def _interface(surveys: Mapping[str, HostSurvey], host: str, name_or_mac: str) -> Interface:
    interface = surveys[host].interface(name_or_mac)
    if interface is None:
        raise HostError(f"{host}: the interface {name_or_mac} has gone; run: labctl doctor")
    return interface
