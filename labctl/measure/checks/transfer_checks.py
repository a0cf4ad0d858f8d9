"""Whether the completion times of short flows and of exchanges can be trusted."""

from collections.abc import Iterator
from statistics import median

from labctl.instruments.host import counter_change
from labctl.measure.measurement import Measurement
from labctl.parts.check import Fault
from labctl.traffic.figures import FlowFigures
from labctl.traffic.generator.end import MOST_AT_ONCE

_LATE_S, _MOST_LATE_SHARE = 0.01, 0.01
_MOST_OVERDUE_SHARE, _FEW = 0.05, 10


def late_launches(trial: Measurement, figures: FlowFigures) -> Iterator[Fault]:
    flow, launches = figures.flow, figures.launches_late_s
    late_s = [each for each in launches if each > _LATE_S]
    if len(late_s) > _MOST_LATE_SHARE * len(launches):
        yield Fault(
            f"{len(late_s):,} of flow {flow.index}'s {len(launches):,} transfers began late, by "
            f"up to {max(late_s) * 1000:.0f} ms",
            cure=f"lengthen 'every' or unload {flow.sender}; {MOST_AT_ONCE:,} can be open at once"
            if flow.every_s
            else f"unload {flow.receiver}",
        )
    raw = trial.folder.raw(flow.receiver)
    if flow.every_s and (refused := counter_change(raw, "ListenOverflows")):
        yield Fault(
            f"{flow.receiver} had no room for {refused:,} handshakes, which then had to wait",
            cure="raise net.core.somaxconn under 'tuning'",
        )


def unfinished(figures: FlowFigures) -> Iterator[Fault]:
    """The youngest are always cut short. Many old ones mean that the slowest are missing."""
    flow, begun = figures.flow, len(figures.completions)
    if not flow.sizes:
        return
    times_s = [each.completion_s for each in figures.completions if each.completion_s is not None]
    usual_s = median(times_s or [0])
    overdue = sum(figures.end_s - each.start_s > usual_s for each in figures.unfinished)
    # Each stream of requests has one under way at the end.
    if not times_s or (flow.every_s and overdue > max(_FEW, _MOST_OVERDUE_SHARE * begun)):
        yield Fault(
            f"{len(figures.unfinished):,} of flow {flow.index}'s {begun:,} transfers were "
            "unfinished at the end",
            cure="offer less than the path carries, or lengthen 'duration' beyond a 'stop'"
            if flow.every_s
            else "lengthen 'duration', or make 'response' smaller",
        )
