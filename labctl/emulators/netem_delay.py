"""What happens to packets at the ports by which they leave a netem host.

    netem: delay, jitter, loss, batches -> netem: reordering -> prio: a netem for each extra RTT

Only the stages that a trial needs are made.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from labctl.emulators.forced_drop import ethertype
from labctl.emulators.stage import NEVER_FULL, Stage, in_one_tc, percent, prio, time
from labctl.plan.expected import ExpectedStage
from labctl.plan.trial import Link, Setup
from labctl.spec.topology import Emulation, Topology

SETTABLE = ("rtt", "loss", "loss.burst", "jitter", "reorder", "reorder.delay", "aggregation")
MOST_EXTRA_RTTS = 15  # prio has 16 bands
# Without a rate, jitter or a shortened delay would reorder.
_IN_ORDER = ("rate", "1tbit")
_LIMIT = ("limit", str(NEVER_FULL))
_MOST_DRAWS, _WHOLE_JITTER = 16_000, 8192  # of a table that netem draws delays from
_SORTER = "3:"


class _Way(NamedTuple):
    """One direction."""

    name: str
    ports: list[str]
    loss: float
    further: Mapping[str, float]


def stages(setup: Setup, path: Emulation, link: Link) -> dict[str, Stage]:
    """Of both directions: those that the link needs now, or after one of its events."""
    delay_s = max(link.rtt_s or 0, path.least_rtt_s) / 2
    delay_changes = any(event.rtt_s is not None for event in setup.events)
    loss_changes = any(event.loss is not None for event in setup.events)
    found = {}
    for way in _ways(path, link):
        is_forward = way.name == "forward"
        jitter_s = way.further.get("jitter") or (0 if is_forward else path.ack_jitter_s)
        options = _options(way, jitter_s)
        if delay_changes or jitter_s:
            options += _IN_ORDER
        has_children = bool(way.further.get("reorder") or setup.extra_rtts_s)
        if delay_s or options or has_children or way.further or (is_forward and loss_changes):
            meant = ExpectedStage(
                devices=way.ports,
                kind="netem",
                delay_s=delay_s,
                loss=0 if _in_bursts(way) else way.loss,
                carries_data=is_forward,
            )
            place = ("root", "handle", "1:") if has_children else ("root",)
            found[way.name] = Stage(meant, [*_LIMIT, "delay", time(delay_s), *options], place)
    return found


def before_the_start(link: Link) -> Link:
    """A burst of loss lasts for some packets, and so on an idle path for very long."""
    calm = {"loss": None} if "loss.burst" in link.further else {}
    calm |= {"return_loss": None} if "loss.burst" in link.return_further else {}
    return link.model_copy(update=calm)


def children(setup: Setup, topology: Topology, link: Link) -> list[str]:
    """The stages under the first."""
    ways = [] if link.is_back else _ways(topology.path, link)
    lines = [line for way in ways for line in _children(setup, topology.path, way)]
    lines += _extra_delays(setup, topology)
    return [in_one_tc(lines)] if lines else []


def tables(path: Emulation, link: Link) -> dict[str, bytes]:
    """netem's own reordering sends packets early. These have it draw some long delays instead."""
    files = {}
    for way in [] if link.is_back else _ways(path, link):
        if share := way.further.get("reorder"):
            late = int(share * _MOST_DRAWS)
            draws = [_WHOLE_JITTER] * late + [0] * (round(late / share) - late)
            files[f"{_table(path, way)}.dist"] = f"{' '.join(map(str, draws))}\n".encode()
    return files


def _ways(path: Emulation, link: Link) -> list[_Way]:
    return [
        _Way("forward", path.receiver_ports, link.loss or 0, link.further),
        _Way("back", path.sender_ports, link.return_loss or 0, link.return_further),
    ]


def _options(way: _Way, jitter_s: float) -> list[str]:
    options = [time(jitter_s)] if jitter_s else []
    if _in_bursts(way):
        # Gilbert's model: the chances that a burst begins with a packet, and that it ends.
        ending = 1 / way.further["loss.burst"]
        options += ["loss", "gemodel", percent(ending * way.loss / (1 - way.loss)), percent(ending)]
    elif way.loss:
        options += ["loss", percent(way.loss)]
    if apart_s := way.further.get("aggregation"):
        options += ["slot", time(apart_s), time(apart_s)]
    return options


def _in_bursts(way: _Way) -> bool:
    """An event may ask for more loss than such bursts can give."""
    burst = way.further.get("loss.burst", 0)
    return 0 < way.loss <= burst / (burst + 1)


def _children(setup: Setup, path: Emulation, way: _Way) -> Iterator[str]:
    for port in way.ports:
        add, parent = f"qdisc add dev {port} parent", "1:1"
        if way.further.get("reorder"):
            held = (
                f"delay 1us {time(way.further['reorder.delay'])} distribution {_table(path, way)}"
            )
            yield f"{add} {parent} handle 2: netem limit {NEVER_FULL} {held}"
            parent = "2:1"
        if setup.extra_rtts_s:
            yield f"{add} {parent} handle {_SORTER} {prio(len(_extras_s(setup)) + 1, usual=1)}"
            yield f"{add} {_SORTER}1 pfifo limit {NEVER_FULL}"


def _extra_delays(setup: Setup, topology: Topology) -> Iterator[str]:
    """A host's whole extra RTT is on the way to it, where its address tells its packets."""
    path, link = topology.path, setup.link
    match = "ip6 dst" if link.ipv6 else "ip dst"
    for hosts, ports in (
        (setup.senders, path.sender_ports),
        (setup.receivers, path.receiver_ports),
    ):
        for host in filter(setup.extra_rtts_s.get, hosts):
            extra_s = setup.extra_rtts_s[host]
            band = f"{_SORTER}{_extras_s(setup).index(extra_s) + 2:x}"
            delay = f"netem limit {NEVER_FULL} delay {time(extra_s)}"
            rule = f"protocol {ethertype(link)} u32 match {match} {topology.hosts[host].address}"
            for port in ports:
                yield f"qdisc replace dev {port} parent {band} {delay}"
                yield f"filter add dev {port} parent {_SORTER} {rule} flowid {band}"


def _extras_s(setup: Setup) -> list[float]:
    return sorted(set(setup.extra_rtts_s.values()))


def _table(path: Emulation, way: _Way) -> str:
    return f"reorder-{path.bottleneck}-{way.name}"
