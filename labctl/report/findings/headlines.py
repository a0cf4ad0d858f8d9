"""What a run shows, in a few sentences, from what it is about to the rest."""

from collections.abc import Iterator
from dataclasses import replace

from labctl.report.findings import harm, observations
from labctl.report.findings.differences import differences
from labctl.report.focus import Focus
from labctl.results import measures
from labctl.results.contrasts import Contrasts
from labctl.results.measures import GOODPUT
from labctl.results.study import StudiedCell, Study

_MOST_FLOWS_TOLD, _MOST_ASIDES = 3, 2


def findings(study: Study, contrasts: Contrasts, focus: Focus | None = None) -> list[str]:
    """`contrasts` are those of goodput."""
    measured = [cell for cell in study.cells if cell.estimate().n]
    if not measured:
        if not study.trials:
            return ["No trial has finished, so there is nothing to conclude."]
        return [f"No trial of {len(study.trials)} is valid, so there is nothing to conclude."]
    focus = focus or Focus.of(study)
    found = [*_of_focus(focus)]
    found += _of_rates(study, contrasts, focus, measured)
    found += observations.after_warmup(study, measured)
    told = [each for each in focus.runners_up if each != focus.measure]
    found += [observations.range_of(study, measured, each) for each in told]
    if not focus.is_about_transfers and measures.COMPLETION_P50 not in told:
        found += observations.completions(study, measured)
    return [*found, *harm.findings(study), *observations.delays(study, measured)]


def _of_focus(focus: Focus) -> Iterator[str]:
    if focus.is_goodput or (focus.measure == measures.SHARE and not focus.is_asked):
        return  # `_of_rates` opens with those
    if focus.flow is not None or not focus.is_by_flow:
        yield from differences(focus.study, focus.contrasts, focus.named)
        return
    having = {
        trial.flow
        for cell in focus.study.cells
        if cell.values(focus.measure.column)
        for trial in cell.valid
    }
    for flow in sorted(flow for flow in having if flow is not None)[:_MOST_FLOWS_TOLD]:
        own = replace(focus, flow=flow)
        yield from differences(own.study, own.contrasts, own.named)[:_MOST_ASIDES]


def _of_rates(
    study: Study, contrasts: Contrasts, focus: Focus, measured: list[StudiedCell]
) -> list[str]:
    directions = list(observations.directions(study, measured))
    sharing = list(observations.sharing(study, measured))
    goodput = differences(study, contrasts, GOODPUT)
    if focus.is_goodput and focus.is_asked:
        return [*goodput, *directions, *sharing]
    if focus.is_about_transfers:  # whose goodput is what they offered, and no race
        goodput = [observations.range_of(study, measured, GOODPUT)]
    if study.has_rivals or study.is_two_way:
        return [*directions, *sharing, *_asides("Of the flows' total", goodput)]
    if focus.is_goodput:
        return [*goodput, *sharing]
    if goodput[0].startswith("Goodput"):
        return [goodput[0], *sharing]
    return [*_asides("Of goodput", goodput), *sharing]


def _asides(subject: str, sentences: list[str]) -> list[str]:
    return [f"{subject}: {each[0].lower()}{each[1:]}" for each in sentences[:_MOST_ASIDES]]
