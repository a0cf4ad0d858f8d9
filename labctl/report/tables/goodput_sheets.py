"""The tables of goodput: summarised as in the Sandia reports, compared, and trial by trial."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from labctl.display.sheet import Amount, Entry, Sheet
from labctl.display.text import one_line
from labctl.report.findings import drift
from labctl.report.measures import GOODPUT, RETRANSMISSIONS, VOLUME, Measure
from labctl.report.wording import setting
from labctl.results.contrasts import Contrasts
from labctl.results.study import StudiedCell, Study
from labctl.spec.testbeds import testbed_kind

_MOST_COLUMNS_WITH_VOLUME = 4
_DETAILS = ("n", "Left out", "Left out: which and why", "Drift")
_NOT_RUN: list[str | int] = [0, 0, "", ""]
MEANS = "Means of valid trials, ± the half-width of their 95% interval (none for one trial)."


def labels(cell: StudiedCell, axes: Sequence[str]) -> list[Entry]:
    return [cell.labels[axis] for axis in axes]


def summary(study: Study) -> Sheet:
    across = list(dict.fromkeys(axis for record in study.records for axis in record.columns))
    asked = [*(axis for record in study.records for axis in record.rows), *study.axes]
    down = [axis for axis in dict.fromkeys(asked) if axis not in across]
    columns = study.groups(across)
    shown = (VOLUME, GOODPUT) if len(columns) <= _MOST_COLUMNS_WITH_VOLUME else (GOODPUT,)
    names = [setting(cells[0], across) for cells in columns.values()]
    header = [", ".join(filter(None, (m.unit, name))) for m in shown for name in names]
    rows: list[list[Entry]] = []
    details: dict[str, list[str | int]] = defaultdict(list)
    for key, cells in study.groups(down).items():
        found = study.groups(across, cells)
        for column, name in zip(columns, names, strict=True):
            facts = _details(found[column][0]) if column in found else _NOT_RUN
            for heading, fact in zip(_DETAILS, facts, strict=True):
                whole = ", ".join(filter(None, (heading, name)))
                # An axis may be called n.
                details[f"{whole} (of the cell)" if whole in down else whole].append(fact)
        means = [
            _mean(found[column][0], measure) if column in found else ""
            for measure in shown
            for column in columns
        ]
        rows.append([*key, *means])
    note = f"{MEANS} A GByte is 2^30 bytes."
    if study.is_two_way:
        note += " Where flows go both ways, these are sums of the two directions."
    if any(len(cell.valid) < len(cell.trials) for cell in study.cells):
        note += " * Some trials are left out."
    note += drift.note(study, GOODPUT.column)
    kinds = [testbed_kind(record.testbed) for record in study.records]
    title = min(kinds, key=lambda kind: kind.records_set_up).rates_title  # the weakest claim
    return Sheet("summary", title, study.testbed, [*down, *header], rows, note, details)


def _details(cell: StudiedCell) -> list[str | int]:
    left_out = [trial for trial in cell.trials if trial.row["status"] != "ok"]
    numbers = defaultdict(list)
    for trial in left_out:
        numbers[f"{trial.row['status']}: {trial.row['reason']}"].append(str(trial.number))
    which = "; ".join(f"trial {', '.join(each)} {why}" for why, each in numbers.items())
    return [len(cell.valid), len(left_out), one_line(which), drift.remark(cell)]


def _mean(cell: StudiedCell, measure: Measure) -> Amount:
    estimate = cell.estimate(measure.column)
    amount = measure.mean(estimate) if measure is GOODPUT else measure.amount(estimate.mean)
    mark = "*" if len(cell.valid) < len(cell.trials) else ""
    return replace(amount, mark=mark + drift.mark(cell, measure.column))


def statistics(study: Study) -> Sheet:
    header = ["n", "Left out", "Mean", "Deviation", "95% from", "95% to", "Least", "Most"]
    rows = []
    for cell in study.cells:
        each, values = cell.estimate(), cell.values(GOODPUT.column) or [math.nan]
        decimals = GOODPUT.amount(each.mean).decimals
        rates = (each.mean, each.deviation, each.low, each.high, min(values), max(values))
        counts = (Amount(each.n), Amount(len(cell.trials) - len(cell.valid)))
        amounts = (Amount(rate * GOODPUT.scale, decimals) for rate in rates)
        rows.append([*labels(cell, list(study.axes)), *counts, *amounts])
    title = "Spread of goodput across repetitions, in Mbit/s"
    note = drift.caption(study, GOODPUT.column).strip()
    details = {"Drift": [drift.remark(cell) for cell in study.cells]}
    return Sheet("statistics", title, study.testbed, [*study.axes, *header], rows, note, details)


def gains(study: Study, contrasts: Contrasts) -> Sheet | None:
    if not (study.baseline and contrasts.gains):
        return None
    axis, label = study.baseline
    axes = [*study.others(axis), axis]
    rows = []
    for each in contrasts.gains:
        gain = each.comparison.gain
        percents = (Amount(100 * value, 1) for value in (gain.value, gain.low, gain.high))
        rows.append([*labels(each.cell, axes), *percents, each.comparison.verdict])
    header = [*axes, "Gain (%)", "95% from", "95% to", "Verdict"]
    note = (
        "Each interval stands alone. Verdicts allow for the number of comparisons, so an "
        "interval can miss 0 and still be no clear difference."
    ) + drift.caption(study, GOODPUT.column)
    return Sheet("gains", f"Gain in goodput over {axis} {label}", study.testbed, header, rows, note)


def ranking(study: Study, contrasts: Contrasts) -> Sheet | None:
    if not study.baseline or study.pair or study.baseline[0] == study.sweep:
        return None
    if not any(len(each.cells) > 2 for each in contrasts.rankings):
        return None
    axis, rows = study.baseline[0], []
    for each in contrasts.rankings:
        verdicts = ["", *(lead.verdict.replace("higher", "lower") for lead in each.leads)]
        for place, (cell, verdict) in enumerate(zip(each.cells, verdicts, strict=True), 1):
            named = [*labels(cell, study.others(axis)), Amount(place), cell.labels[axis]]
            rows.append([*named, GOODPUT.mean(cell.estimate()), verdict])
    header = [*study.others(axis), "Rank", axis, GOODPUT.heading, "Against the first"]
    title, note = f"Each {axis}, ranked by mean goodput", drift.caption(study, GOODPUT.column)
    return Sheet("ranking", title, study.testbed, header, rows, MEANS + note)


def trials(study: Study) -> Sheet:
    measures = (VOLUME, GOODPUT, RETRANSMISSIONS)
    rows = [
        [
            *labels(cell, list(study.axes)),
            *(Amount(trial.row["repetition"]), Amount(trial.number)),
            *(measure.amount(trial.value(measure.column)) for measure in measures),
            trial.row["status"],
        ]
        for cell in study.cells
        for trial in cell.trials
    ]
    header = [*study.axes, "Repetition", "Trial", *(m.heading for m in measures), "Status"]
    note = "Only trials whose status is ok count in the means."
    return Sheet("trials", "Every trial", study.testbed, header, rows, note)
