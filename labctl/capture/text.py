"""A capture's summary in words."""

from collections.abc import Iterator

from labctl.capture.reader import Figures
from labctl.capture.response import COMPARED, NAMES, Rule, expectations

_MOST_FLOWS = 10
_RESPONSES = (
    ("decrease", "decrease", 3, "of the window"),
    ("growth", "growth_segments", 2, "segments a round trip"),
)
_LIMITS = {
    "congestion window": "congestion_window_limited",
    "receive window": "receive_window_limited",
    "loss recovery": "recovery_limited",
    "sender": "sender_limited",
}


def ends(flow: Figures) -> str:
    source, target = (f"[{a}]" if ":" in a else a for a in (flow["src"], flow["dst"]))
    return f"{source}:{flow['sport']} > {target}:{flow['dport']}"


def describe(summary: Figures, chosen: list[int]) -> Iterator[str]:
    skipped = [f"{count:,} skipped ({reason})" for reason, count in summary["skipped"].items()]
    kinds = [f"{summary[f'{p}_packets']:,} {p.upper()}" for p in ("tcp", "sctp")]
    yield (
        f"{summary['packets']:,} packets in {summary['duration_s']:.3f} s: "
        + ", ".join(kinds + skipped)
    )
    for key, label in (("flows", "Flow"), ("sctp", "SCTP flow")):
        flows = summary[key]
        busiest = sorted(flows, key=lambda flow: -flow["unique_bytes"])[:_MOST_FLOWS]
        wanted = chosen or [flow["flow"] for flow in busiest if flow["unique_bytes"]]
        shown = [flow for flow in flows if flow["flow"] in wanted]
        for flow in shown:
            yield f"\n{label} {flow['flow']}: {ends(flow)}"
            rows = _tcp(flow, summary["losses"]) if key == "flows" else _sctp(flow)
            yield from (f"  {name:<12} {text}" for name, text in rows)
        if rest := len(flows) - len(shown):
            carrying = sum(bool(f["unique_bytes"]) for f in flows if f["flow"] not in wanted)
            yield f"\n{label}s not shown: {rest:,}, of which {carrying:,} carry data; see --json."


def _tcp(flow: Figures, losses: list[Figures]) -> Iterator[tuple[str, str]]:
    yield from _shared(flow, f"{flow['data_packets']:,} packets")
    yield "window", f"advertised up to {_bytes(flow['max_window_bytes'])}"
    if flow["rtt_samples"]:
        least, mean, most = (flow[f"{name}_rtt_s"] * 1e3 for name in ("min", "mean", "max"))
        yield "RTT", f"least {least:.3f} ms, mean {mean:.3f} ms, most {most:.3f} ms"
    others = {
        "more of data lost before the capture point": flow["upstream_retransmissions"],
        "shown by DSACK to be needless": flow["needless_retransmissions"],
        "reordered": flow["reordered_packets"],
        "keep-alives": flow["keep_alives"],
    }
    counts = [f"{count:,} {what}" for what, count in others.items() if count]
    yield "resent", ", ".join([f"{flow['retransmitted_packets']:,} packets", *counts])
    if flow["loss_episodes"] is not None:
        text = f"{flow['loss_episodes']:,} episodes, {flow['timeouts']:,} with a timeout"
        if needless := flow["needless_episodes"]:
            text += f"; in {needless:,} more, every resend was needless"
        yield "losses", text
    if flow["ecn_capable_packets"] or flow["ecn_echoes"]:
        yield "ECN", _marks(flow)
    yield from _response(flow, losses)
    shares = [f"{name} {flow[key]:.0%}" for name, key in _LIMITS.items() if flow[key] is not None]
    if shares:
        yield "limited by", ", ".join(shares)


def _marks(flow: Figures) -> str:
    counts = {
        "packets could be marked": flow["ecn_capable_packets"],
        "were marked before the capture point": flow["ecn_marked_packets"] or None,
        "ACKs echoed a mark": flow["ecn_echoes"],
        "reductions of the window": flow["ecn_reductions"],
    }
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count is not None)


def _response(flow: Figures, losses: list[Figures]) -> Iterator[tuple[str, str]]:
    expected = {name: expectations(flow, losses, Rule(name)) for name in COMPARED}
    if flow["algorithm"]:
        expected = {
            flow["algorithm"]: (flow["expected_decrease"], flow["expected_growth_segments"])
        }
    for place, (label, key, decimals, unit) in enumerate(_RESPONSES):
        if flow[key] is not None:
            should = ", ".join(
                f"{NAMES.get(name, name)} {values[place]:.{decimals}f}"
                for name, values in expected.items()
                if values[place] is not None
            )
            yield (
                label,
                f"{flow[key]:.{decimals}f} {unit}{f'; expected of {should}' if should else ''}",
            )


def _sctp(flow: Figures) -> Iterator[tuple[str, str]]:
    yield from _shared(flow, f"{flow['data_chunks']:,} chunks")
    yield "resent", f"{flow['retransmitted_chunks']:,} chunks"
    for kind in ("stream", "path"):
        for name, size in flow[f"bytes_by_{kind}"].items():
            yield kind, f"{name}: {_bytes(size)}"


def _shared(flow: Figures, pieces: str) -> Iterator[tuple[str, str]]:
    if tunnel := flow.get("tunnel"):
        yield "tunnel", tunnel
    yield "data", f"{_bytes(flow['unique_bytes'])} in {pieces}"
    if flow["throughput_bps"] is not None:
        yield (
            "throughput",
            f"{flow['throughput_bps'] / 1e6:,.3f} Mbit/s for {flow['active_s']:.3f} s",
        )
    yield (
        "outstanding",
        f"most {_bytes(flow['max_outstanding_bytes'])}, "
        f"average {_bytes(flow['average_outstanding_bytes'])}, "
        f"weighted average {_bytes(flow['weighted_average_outstanding_bytes'])}",
    )


def _bytes(count: float | None) -> str:
    return "unknown" if count is None else f"{count:,.0f} bytes"
