"""The column `ramp_s`: how long a flow took to reach 90% of its median rate."""

from statistics import median

from labctl.extend import Metric, Timeline


def of_flow(trial: Timeline, number: int) -> float | None:
    flow = trial.flows[number]
    if not any(flow.rates):
        return None
    wanted_bps = 0.9 * median(flow.rates)
    reached = (end for end, rate in zip(flow.ends, flow.rates, strict=True) if rate >= wanted_bps)
    return float(next(reached) - flow.starts[0])


def of_trial(trial: Timeline) -> float | None:
    """That of its slowest flow."""
    return max(filter(None, (of_flow(trial, number) for number in trial.tested)), default=None)


PARTS = [Metric("ramp_s", "Time to full rate", of_trial, of_flow)]
