"""Warnings of means that had not settled, with the duration and warm-up that would do."""

from labctl.display.sheet import Entry, Sheet
from labctl.report.flow_names import names_in
from labctl.report.wording import at, count, listed
from labctl.results import measures
from labctl.results.drift import Cure, Drift, Mean, cure_for
from labctl.results.study import StudiedCell, Study

_MARK = "~"
_MEASURES = {each.column: each for each in (measures.SHARE, measures.GOODPUT, measures.FAIRNESS)}

Case = tuple[StudiedCell, Mean, Drift]


def warnings(study: Study) -> list[str]:
    """At most two, however many cells there are."""
    cases = [case for cell in study.cells for case in _cases(cell)]
    found = []
    if ongoing := [case for case in cases if case[2].ongoing]:
        found.append(f"Not settled: {_told(study, ongoing, 'still drifting at the end')}")
    unsettled = {cell for cell, _, _ in ongoing}
    if late := [case for case in cases if case[0] not in unsettled]:
        found.append(f"Settled late: {_told(study, late, 'level only from part-way through')}")
    return found


def remark(cell: StudiedCell) -> str:
    """All that is known of one cell."""
    if not (cases := _cases(cell)):
        return "none found" if cell.drifts else "not judged"
    state = "not settled" if any(drift.ongoing for _, _, drift in cases) else "settled late"
    return f"{state}: {_halves(_worst(cases))}; {_advice(cases)}"


def mark(cell: StudiedCell, column: str, flow: int | None = None) -> str:
    return _MARK if cell.unsettled(column, flow) else ""


def note(study: Study, *columns: str) -> str:
    """What a table of these columns must add."""
    marked = any(cell.unsettled(column) for cell in study.cells for column in columns)
    return f" {_MARK} Not settled after the warm-up." if marked else ""


def caption(study: Study, column: str) -> str:
    """What a figure of this column must add."""
    cells = [cell for cell in study.cells if cell.unsettled(column)]
    return f" Not settled after the warm-up: {count(len(cells), 'cell')}." if cells else ""


def sheet(study: Study) -> Sheet | None:
    rows: list[list[Entry]] = []
    for cell in study.cells:
        for case in _cases(cell):
            _, (column, flow), drift = case
            measure = _MEASURES[column]
            rows.append(
                [
                    *(cell.labels[axis] for axis in study.varying),
                    measure.heading + ("" if flow is None else f" of {names_in([cell])[flow]}"),
                    *(measure.amount(drift.early), measure.amount(drift.late)),
                    "still drifting" if drift.ongoing else "level",
                    f"run with {_settings([case])}",
                ]
            )
    header = [*study.varying, "Mean", "First half", "Second half", "At the end", "To settle it"]
    title, note = "Means that had not settled", "The halves are of the time after the warm-up."
    return Sheet("drift", title, study.testbed, header, rows, note) if rows else None


def _cases(cell: StudiedCell) -> list[Case]:
    return [(cell, mean, drift) for mean, drift in cell.drifts.items() if drift]


def _told(study: Study, cases: list[Case], state: str) -> str:
    cells = {cell for cell, _, _ in cases}
    columns = {column for _, (column, _), _ in cases}
    names = [column.removesuffix("_bps") for column in _MEASURES if column in columns]
    verb = "was" if len(names) == 1 else "were"
    extent = f" in {len(cells)} of {len(study.cells)} cells" if len(study.cells) > 1 else ""
    worst = _worst(cases)
    where = at(worst[0], study.varying)
    most = ", most of all" if len(cells) > 1 else ","
    example = f"{most}{where}" if where else ""
    sentences = [f"{listed(names)} {verb} {state}{extent}{example}; {_halves(worst)}"]
    sentences.append(f"To settle {'it' if len(names) == 1 else 'them'}, {_advice(cases)}")
    if "goodput_bps" in columns:
        sentences.append("Goodput includes the warm-up, so it needs the longer duration")
    return ". ".join(sentences) + "."


def _worst(cases: list[Case]) -> Case:
    """Jain's index only follows from the shares, and so comes last."""
    return max(cases, key=lambda case: (case[2].ongoing, case[1][0] != "fairness", case[2].size))


def _halves(case: Case) -> str:
    cell, (column, flow), drift = case
    measure = _MEASURES[column]
    name = measure.name.lower()
    if flow is not None:
        name = f"the {name} of {names_in([cell])[flow]}"
    unit = {"share": "%", "goodput_bps": f" {measure.unit}"}.get(column, "")
    early, late = (f"{measure.amount(value)}{unit}" for value in (drift.early, drift.late))
    return f"{name} went from {early} in the first half to {late} in the second"


def _advice(cases: list[Case]) -> str:
    again = any(drift.ongoing for _, _, drift in cases)
    return f"run with {_settings(cases)}" + (", or longer if this warning stays" if again else "")


def _settings(cases: list[Case]) -> str:
    cure = Cure.covering(
        [
            cure_for(cell.manifest.trial.setup, column, drift)
            for cell, (column, _), drift in cases
            if cell.manifest
        ]
    )
    return f"--set duration={cure.duration_s:g}s --set warmup={cure.warmup_s:g}s"
