"""A trial's round trips and completion times after the warm-up, and their columns."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from labctl.measure.declared.shared import PERCENTILES
from labctl.measure.distribution import Distribution
from labctl.measure.measurement import Measurement
from labctl.plan.trial import Setup
from labctl.store.csv_table import Row
from labctl.traffic.figures import Completion, FlowFigures

RTT_PERCENTILES = {f"rtt_p{percent}_s": percent for percent in PERCENTILES}
COMPLETION_PERCENTILES = {f"completion_p{percent}_s": percent for percent in PERCENTILES}
_NOTABLY_UNFINISHED = 0.05


class Delays:
    """Of one flow, or of several together."""

    def __init__(self, setup: Setup, flows: Sequence[FlowFigures]) -> None:
        self._setup, self._flows = setup, flows

    @classmethod
    def of_each(cls, measured: Measurement) -> "dict[int | None, Delays]":
        """By flow; None stands for all but cross traffic."""
        setup = measured.manifest.trial.setup
        found: dict[int | None, Delays] = {
            each.flow.index: cls(setup, [each]) for each in measured.flows
        }
        tested = measured.tested
        return found | {
            None: found[tested[0].flow.index] if len(tested) == 1 else cls(setup, tested)
        }

    @cached_property
    def rtts(self) -> Distribution:
        return Distribution.of(*(_round_trips(self._setup, each) for each in self._flows))

    @cached_property
    def completions(self) -> Distribution:
        return Distribution.of_durations(
            (each.completion_s for each, _ in self._transfers if each.completion_s is not None),
            (end_s - each.start_s for each, end_s in self._transfers if each.completion_s is None),
        )

    @cached_property
    def _transfers(self) -> list[tuple[Completion, float]]:
        """Each with the time until which its flow was watched."""
        return [
            (transfer, figures.end_s)
            for figures in self._flows
            for transfer in transfers_of(figures)
            if is_counted(self._setup, figures, transfer)
        ]

    @cached_property
    def columns(self) -> Row:
        row = {name: self.rtts.percentile(percent) for name, percent in RTT_PERCENTILES.items()}
        if not any(map(transfers_of, self._flows)):
            return _rounded(row)
        for name, percent in COMPLETION_PERCENTILES.items():
            row[name] = self.completions.percentile(percent)
        finished = len(self.completions.values)
        return {
            **_rounded(row | {"completion_geomean_s": self.completions.geometric_mean()}),
            "finished_transfers": finished,
            "unfinished_transfers": len(self._transfers) - finished,
        }


def transfers_of(figures: FlowFigures) -> list[Completion]:
    """A flow of one file is one transfer, whether or not its tool lists that."""
    flow = figures.flow
    if figures.completions or figures.files is None or not flow.total_bytes or flow.count > 1:
        return figures.completions
    return [Completion(flow.start_s, flow.total_bytes, figures.completion_s)]


def is_counted(setup: Setup, figures: FlowFigures, transfer: Completion) -> bool:
    """Not if it began in the warm-up, unless it is all that its flow sends."""
    warm_s = figures.flow.start_s + setup.warmup_s
    return transfer.start_s >= warm_s or not setup.warmup_s or len(figures.completions) <= 1


def notes(setup: Setup, delays: dict[int | None, Delays]) -> Iterator[str]:
    for flow in setup.flows:
        row = delays[flow.index].columns
        done, cut = (int(row.get(f"{n}_transfers") or 0) for n in ("finished", "unfinished"))
        # Each connection is always in the middle of one.
        if cut > max(flow.streams, _NOTABLY_UNFINISHED * (done + cut)):
            yield (
                f"over {_NOTABLY_UNFINISHED:.0%} of flow {flow.index}'s transfers were unfinished "
                "at the end, so its completion times are estimates, or blank; lengthen "
                "'duration', or offer less load"
            )


def _round_trips(setup: Setup, figures: FlowFigures) -> list[float]:
    """From the closest source that the flow has."""
    readings = [(each.time_s, each.rtt_s) for each in figures.readings if each.rtt_s]
    samples = figures.rtt_samples or readings or figures.pings
    start_s = figures.flow.start_s + setup.warmup_s
    # A socket keeps its last RTT once it has stopped sending.
    end_s = figures.flow.stop_s or figures.end_s
    slack_s = setup.interval_s / 10  # samples are taken a little late
    return [rtt_s for time_s, rtt_s in samples if rtt_s and start_s <= time_s <= end_s + slack_s]


def _rounded(row: dict[str, float | None]) -> Row:
    return {name: value and round(value, 7) for name, value in row.items()}
