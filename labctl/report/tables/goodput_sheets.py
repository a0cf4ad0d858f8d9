"""The tables of goodput or another measure: summarised, compared, and trial by trial."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from labctl.display.sheet import Amount, Entry, Sheet
from labctl.display.text import one_line
from labctl.report.findings import drift
from labctl.report.wording import setting
from labctl.results.contrasts import Contrasts
from labctl.results.measures import GOODPUT, RETRANSMISSIONS, VOLUME, Measure
from labctl.results.study import StudiedCell, Study
from labctl.spec.testbeds import testbed_kind

_MOST_COLUMNS_WITH_VOLUME = 4
_DETAILS = ("n", "Left out", "Left out: which and why", "Drift")
_NOT_RUN: list[str | int] = [0, 0, "", ""]
MEANS = "Means of valid trials, ± the half-width of their 95% interval (none for one trial)."


def labels(cell: StudiedCell, axes: Sequence[str]) -> list[Entry]:
    return [cell.labels[axis] for axis in axes]


def summary(study: Study, lead: Measure = GOODPUT) -> Sheet:
    """Another measure takes the place of the bytes received."""
    across = list(dict.fromkeys(axis for record in study.records for axis in record.columns))
    asked = [*(axis for record in study.records for axis in record.rows), *study.axes]
    down = [axis for axis in dict.fromkeys(asked) if axis not in across]
    columns = study.groups(across)
    shown = [VOLUME, GOODPUT] if len(columns) <= _MOST_COLUMNS_WITH_VOLUME else [GOODPUT]
    if lead != GOODPUT:
        shown = [lead, GOODPUT] if len(shown) > 1 and lead.column != GOODPUT.column else [lead]
    names = [setting(cells[0], across) for cells in columns.values()]
    headings = [measure.unit if lead == GOODPUT else measure.heading for measure in shown]
    header = [", ".join(filter(None, (heading, name))) for heading in headings for name in names]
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
            marked_mean(found[column][0], measure) if column in found else ""
            for measure in shown
            for column in columns
        ]
        rows.append([*key, *means])
    note = f"{MEANS} {'A GByte is 2^30 bytes.' if lead == GOODPUT else lead.how_to_read}".strip()
    if lead != GOODPUT and GOODPUT in shown and any(cell.has_warmup for cell in study.cells):
        note += " The column Goodput includes the warm-up."
    if study.is_two_way and study.trials[0].flow is None:
        note += " Where flows go both ways, rates are sums of the two directions."
    if any(isinstance(entry, Amount) and "*" in entry.mark for row in rows for entry in row):
        note += " * Some trials are left out."
    note += drift.note(study, *(measure.column for measure in shown))
    kinds = [testbed_kind(record.testbed) for record in study.records]
    title = min(kinds, key=lambda kind: kind.records_set_up).rates_title  # the weakest claim
    title = title if lead == GOODPUT else lead.name
    return Sheet("summary", title, study.testbed, [*down, *header], rows, note, details)


def _name(table: str, measure: Measure) -> str:
    return table if measure == GOODPUT else f"{table}-{measure.slug}"


def _details(cell: StudiedCell) -> list[str | int]:
    left_out = [trial for trial in cell.trials if trial.row["status"] != "ok"]
    numbers = defaultdict(list)
    for trial in left_out:
        numbers[f"{trial.row['status']}: {trial.row['reason']}"].append(str(trial.number))
    which = "; ".join(f"trial {', '.join(each)} {why}" for why, each in numbers.items())
    return [len(cell.valid), len(left_out), one_line(which), drift.remark(cell)]


def marked_mean(cell: StudiedCell, measure: Measure) -> Amount:
    estimate = cell.estimate(measure.column)
    amount = measure.amount(estimate.mean) if measure is VOLUME else measure.mean(estimate)
    mark = "*" if len(cell.valid) < len(cell.trials) or 0 < estimate.n < len(cell.valid) else ""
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


def gains(study: Study, contrasts: Contrasts, measure: Measure = GOODPUT) -> Sheet | None:
    if not (study.baseline and contrasts.gains and measure.has_gains):
        return None
    axis, label = study.baseline
    axes = [*study.others(axis), axis]
    rows = []
    for each in contrasts.gains:
        gain = each.comparison.gain
        percents = (Amount(100 * value, 1) for value in (gain.value, gain.low, gain.high))
        rows.append([*labels(each.cell, axes), *percents, each.comparison.verdict])
    kind = "Gain" if measure == GOODPUT else "Change"
    header = [*axes, f"{kind} (%)", "95% from", "95% to", "Verdict"]
    note = (
        "Each interval stands alone. Verdicts allow for the number of comparisons, so an "
        "interval can miss 0 and still be no clear difference."
    ) + drift.caption(study, measure.column)
    title = f"{kind} in {measure.noun} over {axis} {label}"
    return Sheet(_name("gains", measure), title, study.testbed, header, rows, note)


def ranking(study: Study, contrasts: Contrasts, measure: Measure = GOODPUT) -> Sheet | None:
    if not study.baseline or study.pair or study.baseline[0] == study.sweep:
        return None
    if not any(len(each.cells) > 2 for each in contrasts.rankings):
        return None
    axis, rows = study.baseline[0], []
    for each in contrasts.rankings:
        behind = "lower" if each.ahead == "higher" else "higher"
        verdicts = ["", *(lead.verdict.replace(each.ahead, behind) for lead in each.leads)]
        for place, (cell, verdict) in enumerate(zip(each.cells, verdicts, strict=True), 1):
            named = [*labels(cell, study.others(axis)), Amount(place), cell.labels[axis]]
            rows.append([*named, measure.mean(cell.estimate(measure.column)), verdict])
    header = [*study.others(axis), "Rank", axis, measure.heading, "Against the first"]
    title = f"Each {axis}, ranked by {'mean goodput' if measure == GOODPUT else measure.noun}"
    note = drift.caption(study, measure.column)
    return Sheet(_name("ranking", measure), title, study.testbed, header, rows, MEANS + note)


def trials(study: Study, lead: Measure = GOODPUT) -> Sheet:
    measures = list(dict.fromkeys([VOLUME, GOODPUT, RETRANSMISSIONS, lead]))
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
    if lead != GOODPUT:
        note = f"{note} {lead.how_to_read}".strip()
    return Sheet("trials", "Every trial", study.testbed, header, rows, note)
