"""How a window answered its losses, beside what its algorithm should do."""

import math
from collections import defaultdict
from fractions import Fraction
from statistics import median
from typing import NamedTuple

from labctl.capture.reader import Figures

COMPARED = ("reno", "highspeed", "scalable")
NAMES = {"reno": "Reno", "highspeed": "HighSpeed", "scalable": "Scalable"}
_HIGHSPEED_LOW, _HIGHSPEED_HIGH = 38, 83_000


class Rule(NamedTuple):
    """An algorithm by its name in Linux, with Scalable's parameters."""

    name: str
    a: float = 1 / 100
    b: float = 1 / 8

    def __str__(self) -> str:
        a, b = (Fraction(value).limit_denominator() for value in (self.a, self.b))
        return f"{self.name} a={a} b={b}" if self.name == "scalable" else self.name

    def decrease(self, segments: float) -> float | None:
        """The share of the window that a loss takes."""
        if self.name == "highspeed":
            span = math.log(_HIGHSPEED_HIGH / _HIGHSPEED_LOW)
            return 0.5 - 0.4 * min(1, math.log(max(1, segments / _HIGHSPEED_LOW)) / span)
        return {"reno": 1 / 2, "scalable": self.b}.get(self.name)

    def growth(self, segments: float) -> float | None:
        """Segments added in a round trip."""
        if self.name == "highspeed" and segments > _HIGHSPEED_LOW:
            b = self.decrease(segments) or 0
            return max(1, 2 * 0.078 * math.pow(segments, 0.8) * b / (2 - b))  # RFC 3649
        return {"reno": 1, "highspeed": 1, "scalable": max(1, self.a * segments)}.get(self.name)


def add_responses(summary: Figures, rules: dict[int | None, Rule]) -> None:
    """Complete the losses and the flows. `rules` go by destination port; None is any."""
    by_flow = defaultdict(list)
    for loss in summary["losses"]:
        by_flow[loss["flow"]].append(loss)
    for flow in summary["flows"]:
        rule = rules.get(flow["dport"], rules.get(None)) if flow["data_packets"] else None
        losses, size = by_flow[flow["flow"]], flow["segment_bytes"]
        for loss in losses:
            if flow["at_sender"] is False:  # elsewhere, outstanding data is not the window
                loss |= dict.fromkeys(("window_after_bytes", "growth_bytes", "growth_window_bytes"))
            loss |= _measured(loss, size) | _expected(loss, size, rule)
        fast = list(filter(_is_fast_recovery, losses))
        flow["algorithm"] = rule.name if rule else None
        for key in ("decrease", "growth_segments"):
            flow |= {name: _median(fast, name) for name in (key, f"expected_{key}")}


def expectations(flow: Figures, losses: list[Figures], rule: Rule) -> tuple[float | None, ...]:
    """The median decrease and growth that `rule` would give in a flow's fast recoveries."""
    fast = (loss for loss in losses if loss["flow"] == flow["flow"] and _is_fast_recovery(loss))
    expected = [_expected(loss, flow["segment_bytes"], rule) for loss in fast]
    return _median(expected, "expected_decrease"), _median(expected, "expected_growth_segments")


def _is_fast_recovery(loss: Figures) -> bool:
    """A sender undoes its response to a needless one."""
    return loss["kind"] == "fast recovery" and not loss["needless"]


def _measured(loss: Figures, size: int | None) -> Figures:
    before, after = loss["window_before_bytes"], loss["window_after_bytes"]
    growth = loss["growth_bytes"]
    return {
        "decrease": 1 - after / before if before and after else None,
        "growth_segments": growth / size if growth is not None and size else None,
    }


def _expected(loss: Figures, size: int | None, rule: Rule | None) -> Figures:
    before, during = loss["window_before_bytes"], loss["growth_window_bytes"]
    is_measured = before and loss["window_after_bytes"] and loss["kind"] == "fast recovery"
    return {
        "expected_decrease": rule.decrease(before / size)
        if rule and size and is_measured
        else None,
        "expected_growth_segments": rule.growth(during / size)
        if rule and size and during
        else None,
    }


def _median(rows: list[Figures], key: str) -> float | None:
    values: list[float] = [row[key] for row in rows if row[key] is not None]
    return median(values) if values else None
