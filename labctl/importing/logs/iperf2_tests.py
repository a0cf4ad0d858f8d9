"""A test's groups of iperf 2 streams as a recording."""

from collections import Counter

from labctl.importing.logs.iperf2_streams import Group, Stream
from labctl.importing.logs.recording import ROUNDING, SIMULTANEOUS, LoggedReading, Recording


def record(groups: list[Group], at_server: bool) -> Recording:
    first = groups[0].first
    recording = Recording("iperf2", first.protocol, at_server=at_server, exchanged=True)
    if first.local and first.peer:
        ends = first.local[0], first.peer[0]
        recording.client, recording.server = ends[::-1] if at_server else ends
    recording.one_after_another = groups[-1].first.first_line > groups[0].last_line > 0
    counts: Counter[bool] = Counter()
    for group in groups:
        called_back = group.first.accepted != at_server
        periods = {row[:2] for stream in group.streams for row in stream.rows[:-1]}
        summed = next((s for s in group.streams if s.stands_for is not None), None)
        for stream in [summed] if summed else group.streams:
            reverse = called_back or stream.turned
            counts[reverse] += (stream.stands_for or len(group.streams) - 1) if summed else 1
            recording.readings += _readings(stream, recording, reverse, periods)
        for stream in group.streams if summed else []:
            if stream.report and not stream.rows:
                recording.readings += _readings(stream, recording, reverse, periods)
    recording.streams = dict(counts)
    if len(counts) == 1:  # otherwise a [SUM] may be of either direction, or of both
        _add_sum(recording, groups[0])
    if any(group.overlaps for group in groups):
        recording.notes.append(SIMULTANEOUS)
    return recording


def _readings(
    stream: Stream, recording: Recording, reverse: bool, periods: set[tuple[float, float]]
) -> list[LoggedReading]:
    side = stream.side or recording.local_side(reverse)
    name = stream.name if stream.stands_for is None else None
    readings = [row._replace(stream=name, side=side, reverse=reverse) for row in stream.rows]
    alone = len(readings) == 1 and readings[0].start_s == 0 and readings[0][:2] not in periods
    if stream.ended or alone:
        readings[-1] = readings[-1]._replace(total=True)
    if report := stream.report:
        readings.append(report._replace(stream=name, side="receiver", reverse=reverse, total=True))
    return readings


def _add_sum(recording: Recording, group: Group) -> None:
    """A [SUM] counts only if it is of these streams: a server's may take in other clients'."""
    last = max(group.streams, key=lambda stream: stream.last_line)
    if not last.rows or last.stands_for is not None:
        return
    reverse = next(iter(recording.streams))
    side = last.side or recording.local_side(reverse)
    totals = [reading for reading in recording.readings if reading.total and reading.side == side]
    size = sum(total.size_bytes for total in totals)
    printed = last.sum_after
    if printed and totals and printed.size_bytes >= size * (1 - ROUNDING):
        whole = last.local and len(totals) == len(group.streams)
        if not whole or printed.size_bytes <= size * (1 + ROUNDING):
            recording.readings.append(
                printed._replace(stream=None, side=side, reverse=reverse, total=True)
            )
            return
    if printed and totals:
        recording.notes.append("iperf's [SUM] does not match these streams, and is left out")
    elif recording.at_server and len(totals) > 1:
        recording.notes.append(
            f"{len(totals)} connections that were open together are taken as parallel streams"
        )
