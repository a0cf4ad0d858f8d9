"""One side's readings added up, across streams and over time."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from labctl.importing.logs.recording import ROUNDING, LoggedReading

_SAME_PERIOD = 0.005
_LAST_GAP_S = 1
"""iperf 2 prints no interval for the end of a stream that stops within one."""


def total_of(readings: list[LoggedReading], streams: int, notes: list[str]) -> LoggedReading | None:
    totals = {each.stream: each for each in reversed(readings) if each.total}
    printed = totals.pop(None, None)
    parts = list(totals.values())
    longest = max(parts, key=lambda part: part.seconds, default=None)
    if printed and longest:
        if len(parts) == streams:
            printed = _with_counts_of(_together(parts), printed)
        if printed.seconds < longest.seconds * (1 - ROUNDING):
            notes.append(
                f"iperf's sum overstates the rate, as it divides by {printed.seconds:.4g} s and a "
                f"stream ran for {longest.seconds:.4g} s; this is its bytes over the longer time"
            )
            return rated_by_bytes(printed._replace(end_s=printed.start_s + longest.seconds))
    if printed:
        return printed
    if longest is None or len(parts) < streams:
        return None
    together = _together(parts)
    if all(same_period(part, longest) for part in parts):
        return together
    notes.append(
        f"the streams ran for {min(part.seconds for part in parts):.4g} to {longest.seconds:.4g} s "
        "and have no sum, so this is all their bytes over the longest time"
    )
    return together._replace(rate_bps=together.size_bytes * 8 / longest.seconds)


def _with_counts_of(streams: LoggedReading, printed: LoggedReading) -> LoggedReading:
    """A sum may lack the counts that its streams have, or get them wrong."""
    if streams.datagrams:
        printed = printed._replace(
            lost=streams.lost, datagrams=streams.datagrams, jitter_s=streams.jitter_s
        )
    if printed.retransmissions is None:
        printed = printed._replace(retransmissions=streams.retransmissions)
    return printed


def total_so_far(readings: list[LoggedReading]) -> LoggedReading | None:
    """All bytes over the longest time, where only some of the streams have a total."""
    totals = {each.stream: each for each in readings if each.total and each.size_bytes}
    if not totals:
        return None
    rest = [
        each for each in readings if not each.total and each.stream and each.stream not in totals
    ]
    return rated_by_bytes(_together([*totals.values(), *rest]))


def rated_by_bytes(reading: LoggedReading) -> LoggedReading:
    return reading._replace(rate_bps=reading.size_bytes * 8 / (reading.seconds or float("inf")))


def series_of(readings: list[LoggedReading], streams: int) -> list[LoggedReading]:
    by_start: dict[float, dict[str | None, LoggedReading]] = defaultdict(dict)
    for reading in readings:
        if not reading.total and reading.seconds > 0:
            by_start[reading.start_s][reading.stream] = reading  # iperf3 can repeat its last
    ends = {each.stream: each.end_s for each in readings if each.total and each.stream}
    ended = sorted(ends.values())
    series: list[LoggedReading] = []
    for start_s, rows in sorted(by_start.items()):
        printed = rows.pop(None, None)
        whole = len(rows) + bisect_right(ended, start_s + _LAST_GAP_S) >= streams
        if series and start_s < series[-1].end_s - series[-1].seconds / 2:
            continue
        if printed:
            windows = _sum(row.cwnd_bytes for row in rows.values())
            series.append(printed._replace(cwnd_bytes=printed.cwnd_bytes or windows))
        elif whole:
            together = _together(list(rows.values()))
            if not all(same_period(row, together) for row in rows.values()):
                together = rated_by_bytes(together)
            series.append(together)
    return series


def over_time(series: list[LoggedReading]) -> LoggedReading | None:
    if not series:
        return None
    seconds = sum(each.seconds for each in series)
    together = _together(series)
    return together._replace(
        end_s=together.start_s + seconds,
        rate_bps=together.size_bytes * 8 / seconds,
        jitter_s=series[-1].jitter_s,
    )


def _together(parts: list[LoggedReading]) -> LoggedReading:
    if len(parts) == 1:
        return parts[0]
    jitters = [part.jitter_s for part in parts if part.jitter_s is not None]
    return parts[0]._replace(
        start_s=min(part.start_s for part in parts),
        end_s=max(part.end_s for part in parts),
        size_bytes=sum(part.size_bytes for part in parts),
        rate_bps=sum(part.rate_bps for part in parts),
        retransmissions=_sum(part.retransmissions for part in parts),
        lost=_sum(part.lost for part in parts),
        datagrams=_sum(part.datagrams for part in parts),
        cwnd_bytes=_sum(part.cwnd_bytes for part in parts),
        jitter_s=fmean(jitters) if jitters else None,
        coarse=any(part.coarse for part in parts),
        rounding_bytes=sum(part.rounding_bytes for part in parts),
    )


def _sum(values: Iterable[float | None]) -> int | None:
    present = [value for value in values if value is not None]
    return round(sum(present)) if present else None


def same_period(one: LoggedReading, other: LoggedReading) -> bool:
    return abs(one.seconds - other.seconds) <= _SAME_PERIOD * other.seconds
