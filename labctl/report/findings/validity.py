"""What limits a run's conclusions: its testbed, its gaps, and the checks failed or waived."""

from collections import Counter, defaultdict

from labctl.display.sheet import Amount, Entry, Sheet
from labctl.measure import sensitivity
from labctl.report.wording import count, listed, setting, span
from labctl.results.measures import of_column
from labctl.results.study import GOODPUT, Study
from labctl.spec.testbeds import testbed_kind

_MOST_TRIALS_NAMED, _MOST_NOTES = 12, 5
_CELL = "cell"


def warnings(study: Study) -> list[str]:
    """What went otherwise than planned."""
    found = []
    if not study.finished:
        lacks = "; ".join(
            f"in {name}, {run.shortfall}" if len(study.runs) > 1 else run.shortfall
            for name, run in study.runs.items()
            if run.shortfall
        )
        found.append(f"Unfinished: {lacks}, so all of this may change.")
        few = [a for a, each in study.axes.items() if len(each) > 1 and a not in study.varying]
        if few and study.cells:
            found[-1] += f" So far there is only {setting(study.cells[0], few)}."
    statuses = Counter(trial.row["status"] for trial in study.trials if trial.row["status"] != "ok")
    if statuses:
        kinds = listed(f"{number} {status}" for status, number in statuses.items())
        empty = sum(not cell.valid for cell in study.cells)
        found.append(
            f"Left out of the means: {statuses.total()} of {count(len(study.trials), 'trial')} "
            f"({kinds}).{f' No valid trial remains in {count(empty, _CELL)}.' if empty else ''}"
        )
    setups = (cell.manifest.trial.setup for cell in study.cells if cell.manifest)
    if waived := sorted({name for setup in setups for name in setup.waive}):
        valid = (trial for cell in study.cells for trial in cell.valid)
        used = sum(any(fault.waived for fault in trial.result.faults) for trial in valid)
        effect = f"Counted in the means despite failing one: {count(used, 'trial')}."
        found.append(
            f"Waived checks: {listed(waived)}. {effect if used else 'No valid trial failed one.'}"
        )
    # Sensitive trials have a warning of their own, which says what to do.
    notes = Counter(
        " | ".join(note for note in trial.result.remarks.warnings if note != sensitivity.NOTE)
        for trial in study.trials
    )
    del notes[""]
    found += [f"In {count(n, 'trial')}: {note}." for note, n in notes.most_common(_MOST_NOTES)]
    if len(notes) > _MOST_NOTES:
        found.append("trials.csv has further notes.")
    return found


def limits(study: Study, column: str = GOODPUT) -> list[str]:
    """How far even a flawless run can be trusted."""
    estimates = {cell: cell.estimate(column) for cell in study.cells if cell.values(column)}
    widths = {c: abs(e.relative_half_width) for c, e in estimates.items() if e.n > 1 and e.mean}
    found = []
    if widths:
        counts = span([str(n) for n in sorted(each.n for each in estimates.values())])
        widest = max(widths, key=widths.__getitem__)
        where = f" ({named})" if (named := setting(widest, study.varying)) else ""
        found.append(
            f"Valid trials per cell: {counts}. The widest 95% interval of the "
            f"{of_column(column).noun} is ± {widths[widest]:.1%} of its mean{where}."
        )
        if single := sum(each.n == 1 for each in estimates.values()):
            found.append(
                f"One valid trial allows no conclusion; that is so in {count(single, _CELL)}."
            )
    found += [
        f"Not checked in {count(len(trials), 'trial')}: {checks}."
        for checks, trials in _unchecked(study).items()
    ]
    testbeds = dict.fromkeys(record.testbed for record in study.records)
    return found + [text for name in testbeds if (text := testbed_kind(name).limits)]


def problems(study: Study) -> Sheet | None:
    alike = defaultdict(list)
    for cell in study.cells:
        for trial in cell.trials:
            if isinstance(reason := trial.row["reason"], str) and reason:
                alike[cell, trial.row["status"], reason].append(str(trial.number))
    rows: list[list[Entry]] = []
    for (cell, status, reason), numbers in alike.items():
        labels = (cell.labels[axis] for axis in study.varying)
        rows.append([*labels, status, Amount(len(numbers)), _some(numbers), reason])
    header = [*study.varying, "Status", "Count", "Trials", "Cause and cure"]
    note = (
        "failed: no figure. invalid: measured, but left out. ok: counted, as its check is waived."
    )
    title = "Trials that failed, or failed a check"
    return Sheet("problems", title, study.testbed, header, rows, note) if rows else None


def unmade_checks(study: Study) -> Sheet | None:
    rows: list[list[Entry]] = [
        [checks, Amount(len(trials)), _some([str(number) for number in sorted(trials)])]
        for checks, trials in _unchecked(study).items()
    ]
    header = ["Not checked", "Count", "Trials"]
    note = (
        "These were neither passed nor failed, and leave a trial's status as it is. These trials "
        "did not record what the checks need: an older labctl ran them, or a driver or an emulator "
        "hid it. Without netem, capacity needs five intervals of unending TCP on a steady path."
    )
    title = "Checks that could not be made"
    return Sheet("unchecked", title, study.testbed, header, rows, note) if rows else None


def _unchecked(study: Study) -> dict[str, list[int]]:
    """Trials, by the checks that could not be made of them."""
    found = defaultdict(list)
    for trial in study.trials:
        if unchecked := trial.result.remarks.unchecked:
            found[", ".join(unchecked)].append(trial.number)
    return found


def _some(numbers: list[str]) -> str:
    more = ["..."] if len(numbers) > _MOST_TRIALS_NAMED else []
    return ", ".join([*numbers[:_MOST_TRIALS_NAMED], *more])
