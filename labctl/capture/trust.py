"""Reasons not to believe a capture's figures, each with what it spoils."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter

from labctl.capture.files import CaptureFile, name_of
from labctl.capture.reader import Figures
from labctl.display.text import plural

_MOST_NAMED_FLOWS = 5
_HOST_DELAY_S, _STACK_DELAY_S, _RECEIVER_RATIO = 0.001, 0.0002, 3
_LEAST_PACKETS_TO_PLACE = 4
Doubt = tuple[str, Callable[[Figures], object], str]


def is_at_sender(flow: Figures) -> bool | None:
    """None if the capture does not tell."""
    upstream, downstream = flow["upstream_rtt_s"], flow["min_rtt_s"]
    if upstream is None or (downstream is None and upstream <= _HOST_DELAY_S):
        return None
    downstream = downstream or 0
    is_nearer = upstream < max(_RECEIVER_RATIO * downstream, _STACK_DELAY_S)
    if upstream <= downstream / 10 or (upstream <= _HOST_DELAY_S and is_nearer):
        return True
    # Without a handshake, a few slow answers may be the application's doing.
    return False if flow["handshake"] or flow["data_packets"] >= _LEAST_PACKETS_TO_PLACE else None


def _exceeds_window(flow: Figures) -> bool:
    most, window = flow["max_outstanding_bytes"], flow["max_window_bytes"]
    return bool(most and window and most > window + (flow["segment_bytes"] or 0))


_NO_ACKS: Doubt = (
    "one-way",
    lambda flow: flow["max_outstanding_bytes"] is None,
    "no acknowledgements were captured, so outstanding data is unknown; capture both directions",
)
_DUPLICATES: Doubt = (
    "duplicates",
    lambda flow: flow["duplicate_packets"],
    "frames were captured twice; the duplicates count among the packets, but not as "
    "retransmissions; capture on one interface",
)
_OF_TCP: list[Doubt] = [
    (
        "drops",
        lambda flow: flow["missing_bytes"],
        "the capture lacks data that the receiver acknowledged, so counts of packets, bytes and "
        "retransmissions are too low; capture with a larger buffer (-B) and a shorter snap (-s)",
    ),
    _DUPLICATES,
    (
        "beyond-window",
        _exceeds_window,
        "outstanding data exceeds every advertised window, so it is wrong: acknowledgements are "
        "missing from the capture, or a stray segment is in it",
    ),
    (
        "offload",
        lambda flow: flow["offloaded_packets"],
        "frames exceed the segment size (TSO, GSO or GRO offload), so counts are of frames, not "
        "of packets on the wire; bytes are right",
    ),
    (
        "window-scale",
        lambda flow: flow["data_packets"] and flow["acked_bytes"] and not flow["max_window_bytes"],
        "the window scale is unknown, and so is the advertised window, and perhaps whether this is "
        "the sender; start the capture before the connection, with a snap length of 96 or more",
    ),
    (
        "sack",
        lambda flow: flow["cut_sack_packets"],
        "the snap length cut off SACK blocks, so SACK-adjusted data is too high and needless "
        "resends go unmarked; use 128, or 256 for tunnels",
    ),
    (
        "not-at-sender",
        lambda flow: flow["data_packets"] > 1 and flow["at_sender"] is False,
        "not captured at the sender, so outstanding data is not its congestion window, and the "
        "RTT covers only the rest of the path",
    ),
    _NO_ACKS,
]
_OF_SCTP: list[Doubt] = [
    (
        "chunks",
        lambda flow: flow["cut_packets"],
        "the snap length cut off chunks, whose bytes are not counted; capture whole packets",
    ),
    (
        "drops",
        lambda flow: flow["missing_chunks"],
        "the capture lacks some TSNs, so bytes and outstanding data are too low",
    ),
    _DUPLICATES,
    _NO_ACKS,
]


def add_warnings(summary: Figures, parts: Sequence[CaptureFile]) -> None:
    """Give each flow the names of its doubts, and the summary all of them in words."""
    for flow in summary["flows"]:
        flow["at_sender"] = is_at_sender(flow) if flow["data_packets"] else None
    warnings = [*_of_parts(parts), *_of_file(summary)]
    for key, protocol, doubts in (("flows", "", _OF_TCP), ("sctp", "SCTP ", _OF_SCTP)):
        for flow in summary[key]:
            flow["warnings"] = [name for name, applies, _ in doubts if applies(flow)]
        for name, _, text in doubts:
            if numbers := [flow["flow"] for flow in summary[key] if name in flow["warnings"]]:
                warnings.append(f"{protocol}{_flows(numbers)}: {text}")
    if alike := _in_several_tunnels(summary["flows"]):
        for flow in alike:
            flow["warnings"].append("same-addresses")
        warnings.append(
            f"{_flows([flow['flow'] for flow in alike])}: the same addresses and ports are in two "
            "tunnels, or in and outside one, and are measured apart; if that is one connection "
            "captured twice, do not add them up"
        )
    summary["warnings"] = warnings


def warnings_without_small_flows(summary: Figures, least_bytes: int) -> list[str]:
    """Those are a tool's control connections, which no figure shows."""
    large = (flow for flow in summary["flows"] if flow["unique_bytes"] >= least_bytes)
    held = {name for flow in large for name in flow["warnings"]}
    dropped = tuple(text for name, _, text in _OF_TCP if name not in held)
    return [w for w in summary["warnings"] if not (w.startswith("flow") and w.endswith(dropped))]


def _in_several_tunnels(flows: list[Figures]) -> list[Figures]:
    if not any(flow["tunnel"] for flow in flows):
        return []
    ends = itemgetter("src", "sport", "dst", "dport")
    tunnels = defaultdict(set)
    for flow in flows:
        tunnels[ends(flow)].add(flow["tunnel"])
    return [flow for flow in flows if len(tunnels[ends(flow)]) > 1]


def _of_parts(parts: Sequence[CaptureFile]) -> Iterator[str]:
    for path, packets, _, facts in parts:
        file, rest = ("the file", "later") if len(parts) == 1 else (name_of([path]), "later in it")
        if facts["cut_off"]:
            yield f"{file} is cut off (truncated) after packet {packets:,}; that much is analysed"
        if facts["damaged"]:
            yield f"{file} is damaged after packet {packets:,}; nothing {rest} is analysed"


def _of_file(summary: Figures) -> Iterator[str]:
    file, packets = summary["file"], summary["packets"]
    if packets and not (summary["flows"] or summary["sctp"]):
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in summary["skipped"].items())
        yield (
            f"no TCP or SCTP flow was found, as every packet was skipped ({reasons}); any that are "
            "encrypted, in another kind of tunnel or cut off by the snap length cannot be seen"
        )
    if count := file["dropped_packets"]:
        yield f"the capturing host dropped {count:,} packets, so counts are too low"
    if count := summary["unread_packets"]:
        yield f"{count:,} skipped packets may be TCP or SCTP, so counts may be too low"
    if count := file["untimed_packets"]:
        yield f"{count:,} packets have no time, so rates, RTTs and weighted averages are wrong"
    if count := summary["backward_packets"]:
        yield (
            f"{count:,} packets are stamped earlier than one before them, so times may be wrong; "
            "sort the file with reordercap"
        )


def _flows(numbers: list[int]) -> str:
    named = ", ".join(map(str, numbers[:_MOST_NAMED_FLOWS]))
    more = len(numbers) - _MOST_NAMED_FLOWS
    if more > 0:
        named += f" and {more:,} more"
    return f"{plural('flow', len(numbers))} {named}"
