"""A cell's links in plain numbers."""

from labctl.plan import impairments, queues
from labctl.plan.paths import MatchedPath, place_of
from labctl.plan.sides import goes_back
from labctl.plan.sizes import bdp_of, bytes_of, mtu_of, rate_of
from labctl.plan.trace import trace_of
from labctl.plan.trial import DEFAULT_MTU, Link
from labctl.plan.way_back import turned_round
from labctl.spec import units
from labctl.spec.document import Origin
from labctl.spec.experiment import Cell
from labctl.spec.path import PROPERTIES

LEAST_DEFAULT_BUFFER = 64
MAX_BUFFER_PACKETS = 10_000_000
LEAST_IPV6_MTU = 1280
_BOTTLENECK = {"rate", "access", "buffer"}


def links_of(cell: Cell, matches: list[MatchedPath]) -> tuple[list[Link], list[list[int]]]:
    """The links, and for each flow the places of those that it takes."""
    paths = [cell.on_path(label) for label in cell.path_labels]
    links = [
        _link(on_path, label, match.emulated)
        for on_path, label, match in zip(paths, cell.path_labels, matches, strict=True)
    ]
    ways_back: dict[int, int] = {}

    def way_back(path: int, asking: Origin) -> int:
        if path not in ways_back:
            ways_back[path] = len(links)
            links.append(_way_back(paths[path], links[path], path, matches[path], asking))
        return ways_back[path]

    routes = []
    for index, flow in enumerate(cell.settings.flows):
        places = [place_of(cell, label, ("flows", index, "via")) for label in flow.via] or [0]
        sender = cell.origin("flows", index, "from")
        routes.append(
            [way_back(p, sender) if goes_back(cell, index, matches[p].sides) else p for p in places]
        )
    for path, on_path in enumerate(paths):
        if on_path.settings.path.back:
            way_back(path, on_path.origin("path", "back"))
        back = links[ways_back[path]] if path in ways_back else None
        links[path] = _with_answers(links[path], back)
    return links, routes


def _link(cell: Cell, label: str | None, emulated: list[str]) -> Link:
    path, ipv6 = cell.settings.path, cell.settings.ip == "6"
    if ipv6 and (mtu_of(cell) or DEFAULT_MTU) < LEAST_IPV6_MTU:
        raise cell.origin("path", "mtu").error(f"IPv6 needs {LEAST_IPV6_MTU} or more; raise it")
    link = Link(
        rate_bps=rate_of(cell),
        trace=trace_of(cell),
        access_bps=path.access,
        rtt_s=path.rtt,
        buffer_packets=None,
        mtu=mtu_of(cell),
        loss=path.loss.rate if path.loss else None,
        name=path.name,
        emulated=emulated,
        queue=path.queue.name,
        queue_parameters=queues.parameters_of(cell),
        ipv6=ipv6,
        label=label,
        further=impairments.further_of(cell, emulated),
    )
    link = link.model_copy(update=_buffer(cell, "buffer" in emulated)).at_mtu(DEFAULT_MTU)
    queues.require_workable(cell, link)
    return link


def _way_back(cell: Cell, there: Link, place: int, match: MatchedPath, asking: Origin) -> Link:
    """What is only stated of the way there need not be true of the way back, and is left out."""
    shaped = _BOTTLENECK.intersection(match.emulated_back)
    if shaped and not match.named.driver.shapes_both_ways:
        raise asking.error(
            "this host is on the far side, and the path's emulator sets "
            f"{', '.join(sorted(shaped))} only towards it; turn the flow round, or name another "
            "path"
        )
    link = _link(turned_round(cell), there.label, match.emulated_back)
    back: dict[str, object] = {
        "returns": place,
        "return_loss": there.loss,
        "return_further": there.further,
        "further": {key: value for key, value in link.further.items() if key in link.emulated},
    }
    back |= {PROPERTIES[key].stored_as: None for key in _BOTTLENECK - shaped}
    if "buffer" not in shaped:
        back["buffer_bytes"] = None
    return link.model_copy(update=back)


def _with_answers(link: Link, back: Link | None) -> Link:
    """With what the answers to its packets meet."""
    if back:
        return link.model_copy(update={"return_loss": back.loss, "return_further": back.further})
    both_ways = {key: link.further[key] for key in ["aggregation"] if key in link.emulated}
    return link.model_copy(update={"return_further": both_ways})


def _buffer(cell: Cell, emulated: bool) -> dict[str, int]:
    path, mtu = cell.settings.path, mtu_of(cell) or DEFAULT_MTU
    if path.buffer is None:
        default = {"buffer_bytes": int(bdp_of(cell)), "least_buffer_packets": LEAST_DEFAULT_BUFFER}
        return default if emulated and path.rate else {}
    size = bytes_of(cell, path.buffer, ("path", "buffer"))
    if not 1 <= size // mtu <= MAX_BUFFER_PACKETS:
        raise cell.origin("path", "buffer").error(
            f"{size:,} bytes hold {size // mtu:,} packets of {mtu} bytes; write a size of 1 to "
            f"{MAX_BUFFER_PACKETS:,} packets, such as 225kB or '25 packets'"
        )
    in_packets = isinstance(path.buffer, units.RelativeSize) and path.buffer.unit == "packets"
    return {"buffer_packets": size // mtu} if in_packets else {"buffer_bytes": size}
