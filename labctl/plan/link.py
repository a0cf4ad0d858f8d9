"""A cell's links in plain numbers, and the sizes that depend on them."""

from fractions import Fraction

from labctl.plan.paths import MatchedPath, place_of
from labctl.plan.sides import goes_back
from labctl.plan.trial import DEFAULT_MTU, Link
from labctl.spec import units
from labctl.spec.document import Origin
from labctl.spec.experiment import Cell
from labctl.spec.matrix import Location
from labctl.spec.path import PROPERTIES

LEAST_DEFAULT_BUFFER = 64
MAX_BUFFER_PACKETS = 10_000_000
LEAST_IPV6_MTU = 1280
_BOTTLENECK = {"rate", "access", "buffer"}


def links_of(cell: Cell, matches: list[MatchedPath]) -> tuple[list[Link], list[list[int]]]:
    """The links, and for each flow the places of those that it takes."""
    links = [
        _way_there(cell.on_path(label), label, match.emulated)
        for label, match in zip(cell.path_labels, matches, strict=True)
    ]
    ways_back: dict[int, int] = {}

    def link_for(index: int, path: int) -> int:
        if not goes_back(cell, index, matches[path].sides):
            return path
        if path not in ways_back:
            ways_back[path] = len(links)
            sender = cell.origin("flows", index, "from")
            links.append(_way_back(links[path], path, matches[path], sender))
        return ways_back[path]

    routes = []
    for index, flow in enumerate(cell.settings.flows):
        paths = [place_of(cell, label, ("flows", index, "via")) for label in flow.via]
        routes.append([link_for(index, path) for path in paths or [0]])
    return links, routes


def _way_there(cell: Cell, label: str | None, emulated: list[str]) -> Link:
    path, ipv6 = cell.settings.path, cell.settings.ip == "6"
    if ipv6 and (mtu_of(cell) or DEFAULT_MTU) < LEAST_IPV6_MTU:
        raise cell.origin("path", "mtu").error(f"IPv6 needs {LEAST_IPV6_MTU} or more; raise it")
    link = Link(
        rate_bps=path.rate,
        access_bps=path.access,
        rtt_s=path.rtt,
        buffer_packets=None,
        mtu=mtu_of(cell),
        loss=path.loss,
        name=path.name,
        emulated=emulated,
        queue=path.queue,
        ipv6=ipv6,
        label=label,
        further={
            key: value
            for key, each in PROPERTIES.items()
            if each.stored_as not in Link.model_fields and (value := getattr(path, key)) is not None
        },
    )
    return link.model_copy(update=_buffer(cell, "buffer" in emulated)).at_mtu(DEFAULT_MTU)


def _way_back(link: Link, place: int, match: MatchedPath, sender: Origin) -> Link:
    """The other direction of the link at `place`: the same bottleneck, and no random loss.

    What is only stated of the way there need not be true of the way back, and is left out.
    """
    shaped = _BOTTLENECK.intersection(link.emulated)
    if shaped and not match.named.driver.shapes_both_ways:
        raise sender.error(
            "this host is on the far side, and the path's emulator sets "
            f"{', '.join(sorted(shaped))} only towards it; turn the flow round, or name another "
            "path"
        )
    back: dict[str, object] = {"returns": place, "return_loss": link.loss, "loss": None}
    back |= {PROPERTIES[key].stored_as: None for key in _BOTTLENECK - shaped}
    if "buffer" not in shaped:
        back["buffer_bytes"] = None
    return link.model_copy(update=back | {"further": {}})


def _buffer(cell: Cell, emulated: bool) -> dict[str, int]:
    path, mtu = cell.settings.path, mtu_of(cell) or DEFAULT_MTU
    if path.buffer is None:
        default = {"buffer_bytes": int(_bdp(cell)), "least_buffer_packets": LEAST_DEFAULT_BUFFER}
        return default if emulated and path.rate else {}
    size = bytes_of(cell, path.buffer, ("path", "buffer"))
    if not 1 <= size // mtu <= MAX_BUFFER_PACKETS:
        raise cell.origin("path", "buffer").error(
            f"{size:,} bytes hold {size // mtu:,} packets of {mtu} bytes; write a size of 1 to "
            f"{MAX_BUFFER_PACKETS:,} packets, such as 225kB or '25 packets'"
        )
    in_packets = isinstance(path.buffer, units.RelativeSize) and path.buffer.unit == "packets"
    return {"buffer_packets": size // mtu} if in_packets else {"buffer_bytes": size}


def mtu_of(cell: Cell) -> int | None:
    return cell.settings.path.mtu or cell.settings.tuning.mtu


def _bdp(cell: Cell) -> Fraction:
    path = cell.settings.path
    return Fraction(str(path.rtt or 0)) * (path.rate or 0) / 8


def bytes_of(cell: Cell, size: int | units.RelativeSize, location: Location) -> int:
    if isinstance(size, int):
        return size
    if size.unit == "packets":
        return round(size.count * (mtu_of(cell) or DEFAULT_MTU))
    if not _bdp(cell):
        raise cell.origin(*location).error(
            "a size in bdp needs a path with a 'rate' and an 'rtt' above 0; give it in bytes, "
            "or exclude that cell"
        )
    return round(size.count * _bdp(cell))
