"""Examine the way from each sender to its receiver, as it is between runs."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from labctl.instruments import ping
from labctl.plan.flow import FIRST_PORT
from labctl.plan.plan import Plan
from labctl.plan.trial import Setup
from labctl.remote.host import Remote, on_each
from labctl.remote.survey import HostSurvey
from labctl.shell import command
from labctl.spec.inventory import Inventory
from labctl.testbed.finding import Finding
from labctl.testbed.ssh import lab


class _End(NamedTuple):
    host: str
    interface: str
    address: str


def examine(
    inventory: Inventory,
    plan: Plan | None,
    remotes: Mapping[str, Remote],
    surveys: Mapping[str, HostSurvey],
) -> Iterator[Finding]:
    """Between the hosts in `surveys`. All senders at once, since a silence is awaited for long."""
    pairs = [pair for pair in _pairs(inventory, plan) if all(end.host in surveys for end in pair)]

    def from_sender(sender: Remote) -> list[Finding]:
        own = (pair for pair in pairs if pair[0].host == sender.name)
        return [finding for pair in own for finding in _path(sender, *pair, surveys)]

    for findings in on_each((remotes[host] for host in surveys), from_sender).values():
        yield from findings


def _pairs(inventory: Inventory, plan: Plan | None) -> list[tuple[_End, _End]]:
    def end(host: str, path: Setup | None = None) -> _End:
        return _End(host, *lab.end_of(inventory, path, host))

    if plan:
        paths = (path for cell in plan.cells for path in cell.setup.by_link)
        return list(dict.fromkeys((end(a, p), end(b, p)) for p in paths for a, b in p.pairs))
    *others, last = inventory.endpoints
    return [(end(other), end(last)) for other in others]


def _path(
    sender: Remote, source: _End, target: _End, surveys: Mapping[str, HostSurvey]
) -> Iterator[Finding]:
    subject, address = f"{source.host} to {target.host}", target.address
    near, far = (surveys[end.host].interface(end.interface) for end in (source, target))
    if near is None or far is None or "ping" not in surveys[source.host].tools:
        return
    if address not in far.addresses or source.address not in near.addresses:
        return  # which is the host's fault, and has been said
    through = ping.route_interface(sender.ask(f"{command('ip', 'route', 'get', address)} || :"))
    if through != near.name:
        route = f"the route goes through {through}, not {near.name}" if through else "no route"
        yield Finding(
            "FAULT", subject, f"{route}; correct labctl_routes, and run: labctl provision"
        )
        return
    rtt_s, mtu = lab.idle_rtt_s(sender, address), min(near.mtu, far.mtu)
    whole = f"{ping.forget_path_mtus(address)}; {ping.full_size(address, mtu, patience_s=3)} || :"
    if rtt_s is None:
        yield Finding("FAULT", subject, "no reply; check cables, the emulator and firewalls")
    elif not ping.replied(sender.ask(whole)):
        yield Finding("FAULT", subject, f"{mtu}-byte packets are lost; raise the MTU in between")
    elif "refused" not in sender.ask(
        f"timeout 5 bash -c ': </dev/tcp/{address}/{FIRST_PORT}' || :"
    ):
        problem = f"TCP port {FIRST_PORT} is blocked or in use"
        yield Finding("FAULT", subject, f"{problem}; free it and those above it, one a flow")
    else:
        yield Finding("ok", subject, f"{rtt_s * 1e3:.2f} ms through {through}, at MTU {mtu}")
