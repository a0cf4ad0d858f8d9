"""From an inventory and its hosts' own answers to the topology that bundles are compiled for."""

from collections.abc import Mapping

from labctl.instruments import ping
from labctl.plan.trial import Setup
from labctl.remote.host import HostError, Remote
from labctl.remote.survey import HostSurvey, Interface
from labctl.spec.experiment import Cell
from labctl.spec.inventory import Inventory
from labctl.spec.lab_variables import NamedPath
from labctl.spec.topology import Command, Host, Netem, Topology, Unscripted
from labctl.spec.validation import suggest


def review(inventory: Inventory, cell: Cell, setup: Setup) -> None:
    """Refuse what the inventory's hosts and paths cannot do."""
    taken: dict[tuple[str | None, str | None], str | None] = {}
    for path in setup.paths:
        _review_path(inventory, cell, path)
        named, label = named_path(inventory, path), path.link.label
        ports = [(named.host, port) for port in named.sender_ports + named.receiver_ports]
        ends = [(host, end_of(inventory, path, host)[0]) for host in path.endpoints]
        for used in [(None, path.link.name), *ports, *ends]:
            if taken.setdefault(used, label) != label:
                raise cell.origin("paths", label or "").error(
                    f"shares {' on '.join(filter(None, used[::-1]))} with the path "
                    f"'{taken[used]}'; each needs an inventory path with 'ends' of its own"
                )


def _review_path(inventory: Inventory, cell: Cell, setup: Setup) -> None:
    path = named_path(inventory, setup)
    for event in setup.events:
        if event.drop and path.emulator != "netem":
            raise cell.origin("events", event.index, "drop").error(
                "only a netem emulator can drop chosen packets; name a path that has one"
            )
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
            if path.receivers and (host in path.receivers) != (key == "to"):
                raise origin.error(
                    f"'{host}' is on the other side of the path, whose receivers are "
                    f"{', '.join(path.receivers)}; turn the flow round, or name another path"
                )
            if path.emulator == "netem" and host == path.host:
                raise origin.error(f"'{host}' is the path's netem emulator; name another host")


def named_path(inventory: Inventory, setup: Setup) -> NamedPath:
    return inventory.paths[setup.link.name] if setup.link.name else NamedPath(emulator="none")


def end_of(inventory: Inventory, setup: Setup | None, host: str) -> tuple[str, str]:
    """A host's interface and address on the setup's path; empty if the inventory has none."""
    ends = named_path(inventory, setup).ends if setup else {}
    end = ends.get(host) or inventory.hosts[host].lab
    address = end.address6 if setup and setup.link.ipv6 else end.address
    return end.interface or "", str(address.ip) if address else ""


def emulator_of(path: NamedPath, surveys: Mapping[str, HostSurvey]) -> Netem | Command | Unscripted:
    if path.emulator == "manual" or path.emulator == "none":
        return Unscripted(emulator=path.emulator)
    assert path.host is not None
    if path.emulator == "command":
        return Command(host=path.host, apply=path.apply, reset=path.reset, change=path.change)
    return Netem(
        host=path.host,
        sender_ports=[_interface(surveys, path.host, port).name for port in path.sender_ports],
        receiver_ports=[_interface(surveys, path.host, port).name for port in path.receiver_ports],
    )


def topology(
    inventory: Inventory,
    surveys: Mapping[str, HostSurvey],
    setup: Setup,
    bare_rtt_s: float,
    place: int = 0,
) -> Topology:
    """Of one path, which has this place among the trial's."""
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
    emulator = emulator_of(named_path(inventory, setup), surveys)
    if isinstance(emulator, Netem):
        emulator = emulator.model_copy(update={"bottleneck": f"labctl{place}"})
    return Topology(hosts=hosts, path=emulator, mtu=min(mtus), bare_rtt_s=bare_rtt_s)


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
