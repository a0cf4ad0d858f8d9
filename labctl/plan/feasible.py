"""Refuse a cell whose traffic, by arithmetic alone, could give no figure."""

from labctl.plan.flow import TRANSPORT_HEADERS, Flow
from labctl.plan.flows import message_bytes
from labctl.plan.trial import ETHERNET_FRAMING, PING_BYTES, Link, Setup
from labctl.spec.experiment import Cell
from labctl.spec.tuning import Offload

_MOST_PING_SHARE = 0.5
_MOST_LOSS = 0.99
_OFFLOAD_NEEDS: list[tuple[Offload, Offload]] = [("tso", "sg"), ("tso", "tx"), ("gso", "sg")]
_HANDSHAKE_ROUND_TRIPS = {"tcp": 1, "sctp": 2, "udp": 0, "quic": 1}


def require_feasible(cell: Cell, setup: Setup) -> None:
    _require_offloads_agree(cell, setup)
    for path in setup.by_link:
        _require_passable(cell, path)
    for flow in setup.flows:
        _require_time(cell, setup, flow)
        if refusal := flow.driver.refusal(flow):
            key, problem = refusal
            raise cell.origin("flows", flow.index, key).error(problem)


def ping_share(path: Setup) -> float:
    """Of one path's lowest rate."""
    if not path.ping_s:
        return 0.0
    wire_s = max(link.wire_s(PING_BYTES + link.ip_header) for _, link in path.links_over_time)
    return len(path.pairs) * wire_s / path.ping_s


def _require_offloads_agree(cell: Cell, setup: Setup) -> None:
    offloads = setup.tuning.offloads
    for offload, needed in _OFFLOAD_NEEDS:
        if offloads.get(offload) and offloads.get(needed) is False:
            raise cell.origin("tuning", "offloads", offload).error(
                f"Linux has no {offload} without {needed}; turn both on, or both off"
            )


def _require_passable(cell: Cell, path: Setup) -> None:
    if (path.link.loss or 0) > _MOST_LOSS:
        origin = cell.on_path(path.link.label).origin("path", "loss")
        raise origin.error("too few packets would pass to check the path; write 99% or less")
    if (share := ping_share(path)) > _MOST_PING_SHARE:
        raise cell.origin("ping").error(
            f"the pings would take {share:.0%} of the path's rate; send them less often"
        )


def _require_time(cell: Cell, setup: Setup, flow: Flow) -> None:
    path, seconds = setup.by_link[flow.via[0]], flow.last_s(setup.duration_s) - flow.start_s
    links = [link for _, link in path.links_over_time]
    if flow.pace:
        datagram = message_bytes(flow, path.link)
        each_s = datagram * 8 / ((flow.pace.low_bps + flow.pace.high_bps) / 2)
        if each_s > seconds:
            raise cell.origin("flows", flow.index, "rate").error(
                f"one datagram of {datagram} bytes takes {each_s:.3g} s at this rate, and the flow "
                f"has {seconds:.3g} s; raise it, shorten 'message', or lengthen 'duration'"
            )
    extra_rtt_s = setup.extra_rtt_s(flow.sender, flow.receiver)
    first_s = min(_first_packet_s(flow, link, extra_rtt_s) for link in links)
    if first_s >= seconds and flow.last_s(setup.duration_s) < setup.duration_s:
        raise cell.origin("flows", flow.index, "stop").error(
            f"the flow's first packet takes {first_s:.3g} s to arrive; stop it later"
        )
    if first_s >= seconds:
        where = ("flows", flow.index, "start") if flow.start_s else ("duration",)
        raise cell.origin(*where).error(
            f"flow {flow.index} has {seconds:.3g} s, and its first packet takes {first_s:.3g} s to "
            f"arrive; lengthen 'duration'{', or start it earlier' if flow.start_s else ''}"
        )
    fastest_bps = sum(_fastest_bps(setup.by_link[place]) for place in flow.via)
    fastest_bps = min(filter(None, (fastest_bps, flow.pacing_bps)), default=0)
    if flow.total_bytes and fastest_bps and flow.role != "cross" and "size" not in setup.waive:
        least_s = flow.total_bytes * 8 / fastest_bps
        if least_s > seconds:
            raise cell.origin("flows", flow.index, "size").error(
                f"{flow.total_bytes:,} bytes take {least_s:.3g} s or more on this path, and the "
                f"flow has {seconds:.3g} s; lengthen 'duration', or add 'waive: [size]'"
            )


def _first_packet_s(flow: Flow, link: Link, extra_rtt_s: float) -> float:
    """From the flow's start, on an idle path."""
    rtt_s = (link.rtt_s or 0) + extra_rtt_s
    headers = link.ip_header + TRANSPORT_HEADERS[flow.protocol]
    payload = min(message_bytes(flow, link), flow.size_bytes or link.packet_bytes)
    seconds = rtt_s / 2 + link.wire_s(min(link.packet_bytes, headers + payload))
    if flow.pace:  # a datagram is sent when half of it is due
        return seconds + payload * 4 / flow.pace.high_bps
    if flow.request_bytes:
        return seconds + rtt_s / 2
    return seconds + (_HANDSHAKE_ROUND_TRIPS[flow.protocol] * rtt_s if flow.connects_late else 0)


def _fastest_bps(path: Setup) -> float:
    """Of payload; 0 if it is not known."""
    size = path.link.packet_bytes
    wire_bps = max(link.fastest_bps or 0 for _, link in path.links_over_time)
    return wire_bps * size / (size + ETHERNET_FRAMING)
