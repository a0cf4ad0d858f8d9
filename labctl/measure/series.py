"""One flow's intervals, as a series in time."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from statistics import fmean, median_high
from typing import Any

from labctl.measure.declared.flows import SENDER_STATE
from labctl.traffic.figures import Interval

Figures = dict[str, float | None]
SENDER_COLUMNS = tuple(SENDER_STATE)


class Series:
    def __init__(
        self, index: object, intervals: Mapping[str, Sequence[Any]], stop_s: float | None = None
    ) -> None:
        self._intervals = intervals
        self._rows = [row for row, flow in enumerate(intervals.get("flow", ())) if flow == index]
        self.starts, self.ends = self.column("start_s"), self.column("end_s")
        self.rates, self.rtts = self.column("goodput_bps"), self.column("rtt_s")
        self.lengths = [end - start for start, end in zip(self.starts, self.ends, strict=True)]
        self.active_until_s: float = min(self.ends[-1], stop_s or math.inf) if self.ends else 0.0
        """Its end, or its `stop` if that is earlier."""
        bits = (rate * length for rate, length in zip(self.rates, self.lengths, strict=True))
        self._bits_before = [0.0, *accumulate(bits)]

    def column(self, name: str) -> list[Any]:
        """One of the table of intervals, such as cwnd_bytes."""
        if name not in Interval._fields:
            raise KeyError(f"{name} is none of {', '.join(Interval._fields)}")
        values = self._intervals.get(name)
        return [values[row] if values else None for row in self._rows]

    def bits_between(self, start_s: float, end_s: float) -> float:
        return self._bits_by(end_s) - self._bits_by(start_s)

    def _bits_by(self, time_s: float) -> float:
        row = max(bisect_right(self.starts, time_s) - 1, 0)
        within_s = min(max(time_s - self.starts[row], 0), self.lengths[row])
        return float(self._bits_before[row] + self.rates[row] * within_s)

    def steadiness(self, warmup_s: float) -> Figures:
        rows = self._rows_after(warmup_s)
        return {
            "stability": _variation([self.rates[row] for row in rows]),
            "loaded_rtt_s": mean_of_known([self.rtts[row] or None for row in rows]),
        }

    def sender_state(self, warmup_s: float) -> Figures:
        """Means of what its sockets told."""
        rows, columns = self._rows_after(warmup_s), {n: self.column(n) for n in SENDER_COLUMNS}
        return {name: mean_of_known([own[row] for row in rows]) for name, own in columns.items()}

    def _rows_after(self, warmup_s: float) -> list[int]:
        # Samples are taken a little late, and a short last interval would pass for a swing.
        usual_s = median_high(self.lengths or [0])
        return [
            row
            for row, (start_s, length_s) in enumerate(zip(self.starts, self.lengths, strict=True))
            if start_s - self.starts[0] >= warmup_s - usual_s / 10
            and length_s > usual_s / 2
            and start_s + length_s <= self.active_until_s + usual_s / 10
        ]


def covered_s(spans: Iterable[tuple[float, float]]) -> float:
    """The time that lies within any of these starts and ends."""
    total_s = reached_s = 0.0
    for start_s, end_s in sorted(spans, key=lambda span: span[0]):
        total_s += max(0, end_s - max(start_s, reached_s))
        reached_s = max(reached_s, end_s)
    return total_s


def mean_of_known(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _variation(rates: list[float]) -> float | None:
    if len(rates) < 2 or not (mean := fmean(rates)):
        return None
    return math.sqrt(sum((rate - mean) ** 2 for rate in rates) / (len(rates) - 1)) / mean
