"""When a flow sends, and how much at a time: stops, rests, short flows and responses."""

import math
from statistics import NormalDist
from typing import Any

from labctl.plan.flow import Flow, Sizes
from labctl.plan.sizes import bytes_of
from labctl.spec.experiment import Cell
from labctl.spec.flow import SizeSpread
from labctl.spec.size_file import MAX_BYTES, read_sizes

MAX_TRANSFERS = 100_000
"""Short flows in a trial, and exchanges in a flow."""
_DEFAULT_REQUEST, _LEAST_REQUEST, _MOST_REQUEST = 100, 16, 1400
_LEAST_ACTIVE_S = 0.1 - 1e-9
_Z_95 = NormalDist().inv_cdf(0.95)
_NEEDS = {
    "on": ("off", "3s"),
    "off": ("on", "2s"),
    "every": ("size", "100kB"),
    "request": ("response", "50kB"),
    "pause": ("response", "50kB"),
}
_EXCLUDES = {
    "every": ("response", "on", "pace", "message"),
    "response": ("size", "on", "pace", "message"),
    "on": ("size",),
}


def pattern_of(cell: Cell, index: int) -> dict[str, Any]:
    """Those fields of a Flow. `cell` is as seen on the flow's path."""
    flow = cell.settings.flows[index]
    _refuse_misfits(cell, index)
    fields = {"stop_s": flow.stop, "pacing_bps": flow.pace, "on_s": flow.on, "off_s": flow.off}
    if flow.every:
        sizes = _sizes(cell, index, "size")
        return fields | {"every_s": flow.every, "sizes": sizes, "most_transfers": flow.count}
    if flow.response is None:
        return fields | {"count": flow.count or 1}
    location = ("flows", index, "request")
    request = _DEFAULT_REQUEST if flow.request is None else bytes_of(cell, flow.request, location)
    if not _LEAST_REQUEST <= request <= _MOST_REQUEST:
        raise cell.origin(*location).error(
            f"write {_LEAST_REQUEST}B to {_MOST_REQUEST}B; a large upload is a 'response' of a "
            "flow in the other direction"
        )
    return fields | {
        "request_bytes": request,
        "pause_s": flow.pause or 0.0,
        "sizes": _sizes(cell, index, "response"),
        "most_transfers": flow.count,
    }


def arrivals(flow: Flow, duration_s: float) -> float:
    """How many short flows it will have, on average."""
    if not flow.every_s:
        return 0
    expected = ((flow.stop_s or duration_s) - flow.start_s) / flow.every_s
    return max(1, min(expected, flow.most_transfers or math.inf))


def refuse_too_many(cell: Cell, flows: list[Flow]) -> None:
    total = 0.0
    for flow in flows:
        total += arrivals(flow, cell.settings.duration)
        if round(total) > MAX_TRANSFERS:
            raise cell.origin("flows", flow.index, "every").error(
                f"about {total:,.0f} short flows is more than the limit of {MAX_TRANSFERS:,} a "
                "trial; lengthen it, or set a 'count' or a 'stop'"
            )


def _refuse_misfits(cell: Cell, index: int) -> None:
    flow, duration_s = cell.settings.flows[index], cell.settings.duration

    def has(key: str) -> bool:
        return getattr(flow, key) is not None

    def refuse(is_wrong: object, key: str, problem: str) -> None:
        if is_wrong:
            raise cell.origin("flows", index, key).error(problem)

    for key, (needed, example) in _NEEDS.items():
        problem = f"this needs '{needed}'; add one, as in '{needed}: {example}'"
        refuse(has(key) and not has(needed), key, problem)
    for key, others in _EXCLUDES.items():
        for other in others:
            refuse(has(key) and has(other), other, f"this does not go with '{key}'; remove one")
    refuse(flow.every and flow.streams > 1, "streams", "a short flow has one; remove this")
    is_files = has("size") and not flow.every
    refuse(
        is_files and isinstance(flow.size, SizeSpread),
        "size",
        "only short flows draw their sizes; add 'every: 200ms', or write one size",
    )
    refuse(
        (flow.every or has("response")) and (flow.count or 0) > MAX_TRANSFERS,
        "count",
        f"more than the limit of {MAX_TRANSFERS:,}; lower it",
    )
    if flow.stop is not None:
        refuse(is_files, "stop", "a flow with a 'size' ends when it has arrived; remove one")
        refuse(flow.stop > duration_s, "stop", "this is after the trial; lengthen 'duration'")
        refuse(
            flow.stop - flow.start < _LEAST_ACTIVE_S,
            "stop",
            "this counts from the trial's start; make it at least 0.1 s later than 'start'",
        )


def _sizes(cell: Cell, index: int, key: str) -> Sizes:
    written = getattr(cell.settings.flows[index], key)

    def in_bytes(size: Any, *inner: str) -> int:
        found = bytes_of(cell, size, ("flows", index, key, *inner))
        if not 1 <= found <= MAX_BYTES:
            raise cell.origin("flows", index, key, *inner).error(
                f"{found:,} bytes is out of range; write a size from 1B to 1TB"
            )
        return found

    if not isinstance(written, SizeSpread):
        size = in_bytes(written)
        return Sizes(mean_bytes=size, table_bytes=[size], table_shares=[1])
    if written.file:
        table = read_sizes(cell.files.named(written.file, cell.origin("flows", index, key, "file")))
        return Sizes(
            mean_bytes=max(1, table.mean),
            table_bytes=table.sizes,
            table_shares=table.shares,
            is_interpolated=table.is_interpolated,
        )
    p5, p95 = in_bytes(written.p5, "p5"), in_bytes(written.p95, "p95")
    if p95 < p5:
        raise cell.origin("flows", index, key, "p95").error("this is less than 'p5'; swap them")
    deviation = math.log(p95 / p5) / (2 * _Z_95)
    mean = math.sqrt(p5 * p95) * math.exp(deviation**2 / 2)
    # Rounded, since it enters the plan's digest, and machines differ in a logarithm's last bit.
    return Sizes(mean_bytes=round(mean), percentiles=[p5, p95])
