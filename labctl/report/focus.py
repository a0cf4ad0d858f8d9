"""What a report is about: the measure that was asked for, or else what the axes changed most."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import fmean

from labctl.compare.published import published_for, read_published
from labctl.errors import InputError
from labctl.report import relevance
from labctl.report.findings import validity
from labctl.report.flow_names import names_in
from labctl.results import measures
from labctl.results.contrasts import Contrasts
from labctl.results.expectations import why_blank
from labctl.results.measures import GOODPUT, Measure, Subject
from labctl.results.study import StudiedCell, Study, are_unlike

# These are added to both sides of a factor, so that next to nothing is not infinitely little.
_LEAST_SHARE, _LEAST_YARDSTICK_S = 0.01, 0.01

Change = Callable[[list[StudiedCell]], float]
"""The logarithm of the factor by which something differs among cells."""


@dataclass(frozen=True)
class Focus:
    whole: Study
    measure: Measure = GOODPUT
    flow: int | None = None
    is_asked: bool = False
    runners_up: tuple[Measure, ...] = ()
    """What else the axes changed notably, but for goodput and shares, which are always told."""
    unmeasured: Subject | None = None
    """What was asked for, if no valid trial has it."""

    @classmethod
    def of(cls, study: Study) -> "Focus":
        changes = _changes(study)
        order = sorted(changes, key=lambda measure: -changes[measure])
        notable = [each for each in order if changes[each] >= math.log(relevance.NOTABLE_FACTOR)]
        others = tuple(each for each in notable if each not in (GOODPUT, measures.SHARE))
        lead = notable[0] if notable and not _repeats_a_study_of_goodput(study) else GOODPUT
        chosen = cls(study, lead, runners_up=others)
        if not (asked := next((each.measure for each in study.records if each.measure), None)):
            return chosen
        subject = Subject.parse(asked)
        wanted = cls(study, measures.of_column(subject.column), subject.flow, True, others)
        return wanted if wanted.study.has(subject.column) else replace(chosen, unmeasured=subject)

    @property
    def remarks(self) -> list[str]:
        if not self.unmeasured:
            return []
        column = self.unmeasured.column
        return [
            f"No valid trial has {column}, which 'report' asks for, so this is about "
            f"{self.measure.noun} instead: {why_blank(column)}."
        ]

    @property
    def limits(self) -> list[str]:
        is_plain = self.measure.has_gains and not self.is_by_flow
        return validity.limits(self.whole, (self.measure if is_plain else GOODPUT).column)

    @property
    def is_goodput(self) -> bool:
        return self.measure == GOODPUT and self.flow is None

    @property
    def is_about_delay(self) -> bool:
        return "rtt" in self.measure.column or self.measure.column.startswith("queue_")

    @property
    def is_about_transfers(self) -> bool:
        return "completion" in self.measure.column and relevance.has_short_flows(self.whole)

    @property
    def is_by_flow(self) -> bool:
        return self.flow is not None or not self.whole.is_of_trials(self.measure.column)

    @cached_property
    def study(self) -> Study:
        """Whose cells have one mean of the measure each."""
        if not self.is_by_flow:
            return self.whole
        return self.whole.by_flow(self.flow, names_in(self.whole.cells))

    @cached_property
    def contrasts(self) -> Contrasts:
        return Contrasts(self.study, self.measure.column)

    @cached_property
    def named(self) -> Measure:
        """The measure, with whose it is."""
        if self.flow is None:
            return self.measure
        name = names_in(self.whole.cells)[self.flow]
        return replace(self.measure, name=f"{self.measure.name} of {name}")


def _repeats_a_study_of_goodput(study: Study) -> bool:
    """Its published figures say what the question was."""
    with suppress(InputError):  # the section on them says what is wrong
        paths = filter(None, (published_for(run.folder) for run in study.runs.values()))
        return any(read_published(path)[0].tables[0].metric == GOODPUT.column for path in paths)
    return False


def _changes(study: Study) -> dict[Measure, float]:
    """For each measure that might lead, the most that any one axis changes it."""
    found: dict[Measure, Change] = {GOODPUT: lambda cells: _change(cells, GOODPUT)}
    if study.has_rivals and not study.pair:
        found[measures.SHARE] = _change_of_shares
    if relevance.has_short_flows(study) and study.has(measures.COMPLETION_P50.column):
        del found[GOODPUT]  # which is what they chanced to offer, and what a rival added
        found[measures.COMPLETION_P50] = lambda cells: _change(cells, measures.COMPLETION_P50)
    if not study.pair:  # which is a tournament, about who takes how much
        longest_s = max((max(c.values("idle_rtt_s"), default=0) for c in study.cells), default=0)
        found[measures.RTT_P95] = partial(_change_of_delay, max(longest_s, _LEAST_YARDSTICK_S))
    return {each: max(_by_axis(study, change), default=0.0) for each, change in found.items()}


def _by_axis(study: Study, change: Change) -> Iterator[float]:
    for axis in study.varying:
        groups = study.groups(study.others(axis), (cell for cell in study.cells if cell.valid))
        if compared := [cells for cells in groups.values() if len(cells) > 1]:
            yield fmean(map(change, compared))


def _change(
    cells: list[StudiedCell], measure: Measure, flow: int | None = None, offset: float = 0.0
) -> float:
    """0 where the trials of the lowest and highest cells overlap, so that it may be chance."""
    known = sorted(filter(None, (cell.values(measure.column, flow) for cell in cells)), key=fmean)
    if len(known) < 2 or max(known[0]) >= min(known[-1]):
        return 0.0
    least, most = (fmean(values) + offset for values in (known[0], known[-1]))
    return math.log(most / least) if least > 0 else 0.0


def _change_of_shares(cells: list[StudiedCell]) -> float:
    flows = {flow["flow"] for cell in cells for group in cell.sharing for flow in group}
    return max((_change(cells, measures.SHARE, n, _LEAST_SHARE) for n in flows), default=0.0)


def _change_of_delay(yardstick_s: float, cells: list[StudiedCell]) -> float:
    """A longer path is no finding, and nor is a large factor between two tiny delays."""
    idle_s = [mean for cell in cells if (mean := cell.estimate("idle_rtt_s").mean) > 0]
    loaded_s = [mean for cell in cells if (mean := cell.estimate("rtt_p95_s").mean) > 0]
    if not loaded_s or max(loaded_s) - min(loaded_s) < relevance.NOTABLE_DELAY_S:
        return 0.0
    if are_unlike(idle_s) or not any(map(relevance.queueing_s, cells)):
        return 0.0
    return _change(cells, measures.RTT_P95, offset=yardstick_s)
