"""The check `stall` makes a trial invalid if a flow delivered nothing for a whole second."""

from collections.abc import Iterator

from labctl.extend import Check, Fault, Measurement

LONGEST_S = 1.0


def stalls(trial: Measurement) -> Iterator[Fault]:
    for figures in trial.tested:
        moved_s = figures.flow.start_s
        for interval in figures.intervals:
            if interval.received_bytes:
                moved_s = interval.end_s
            elif interval.end_s - moved_s >= LONGEST_S:
                yield Fault(
                    f"flow {figures.flow.index} stood still from {moved_s:.1f} s",
                    cure="look for an outage, or waive this check if one is meant",
                )
                break


PARTS = [Check("stall", stalls)]
