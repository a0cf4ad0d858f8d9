"""What its rivals cost a flow, against the same flow alone."""

from collections.abc import Iterator

from labctl.display.sheet import Entry, Sheet
from labctl.measure.harm import HOW_TO_GET_HARM
from labctl.report.flow_names import names_in
from labctl.report.tables.goodput_sheets import MEANS, labels
from labctl.report.wording import at
from labctl.results.measures import HARM_COMPLETION, HARM_GOODPUT, HARM_RTT
from labctl.results.study import StudiedCell, Study

_HARMS = (HARM_COMPLETION, HARM_GOODPUT, HARM_RTT)


def findings(study: Study) -> Iterator[str]:
    harmed = _harmed(study)
    for measure in _HARMS:
        found = {(c, flow): c.estimate(measure.column, flow) for c, flow in harmed}
        if known := [key for key, estimate in found.items() if estimate.n]:
            cell, flow = max(known, key=lambda key: found[key].mean)
            most = "greatest " if len(known) > 1 else ""
            yield (
                f"Against the same flow alone, the {most}{measure.noun} is "
                f"{measure.text(found[cell, flow])}, for {names_in([cell])[flow]}"
                f"{at(cell, study.varying)}."
            )
            return


def sheet(study: Study) -> Sheet | None:
    harmed = _harmed(study)
    shown = [m for m in _HARMS if any(cell.values(m.column, flow) for cell, flow in harmed)]
    rows: list[list[Entry]] = [
        [
            *(*labels(cell, study.varying), names_in([cell])[flow]),
            *(measure.mean(cell.estimate(measure.column, flow)) for measure in shown),
        ]
        for cell, flow in harmed
    ]
    header = [*study.varying, "Flow", *(measure.heading for measure in shown)]
    note = (
        f"{MEANS} 0 is no harm, and 0.5 is half the goodput or twice the time. They are of goodput "
        "after the warm-up, the median RTT, and the geometric mean of completion times."
    )
    title = "Harm to each flow, against the same flow alone"
    return Sheet("harm", title, study.testbed, header, rows, note) if rows else None


def remarks(study: Study) -> list[str]:
    """Where flows have rivals, but none has run alone."""
    has_rivals = any(len(cell.valid[0].flows) > 1 for cell in study.cells if cell.valid)
    if not has_rivals or _harmed(study) or not any(cell.manifest for cell in study.cells):
        return []
    return [f"This run does not show how much its flows harm each other: {HOW_TO_GET_HARM}."]


def _harmed(study: Study) -> list[tuple[StudiedCell, int]]:
    return [
        (cell, int(flow["flow"]))
        for cell in study.cells
        for trial in cell.valid[:1]
        for flow in trial.flows
        if any(cell.values(measure.column, flow["flow"]) for measure in _HARMS)
    ]
