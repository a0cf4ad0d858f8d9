"""The tables of round trips, the queue and completion times."""

from labctl.display.sheet import Amount, Entry, Sheet
from labctl.report.flow_names import is_short, names_in
from labctl.report.tables.goodput_sheets import MEANS, labels
from labctl.results import measures
from labctl.results.study import Study


def delays(study: Study) -> Sheet | None:
    wanted = (measures.RTT_P50, measures.RTT_P95, measures.RTT_P99, measures.QUEUE_MEAN)
    shown = [m for m in (*wanted, measures.QUEUE_DROPS) if study.has(m.column)]
    if any(any(cell.values(measures.QUEUE_MARKS.column)) for cell in study.cells):
        shown.append(measures.QUEUE_MARKS)
    rows = [
        [*labels(cell, study.varying), *(m.mean(cell.estimate(m.column)) for m in shown)]
        for cell in study.cells
    ]
    header = [*study.varying, *(measure.heading for measure in shown)]
    note = (
        f"{MEANS} Round trips and the queue's length are after the warm-up, and each tested flow "
        "weighs the same. Drops and marks are of the whole trial."
    )
    title = "Round trips and the queue"
    return Sheet("delay", title, study.testbed, header, rows, note) if shown else None


def completions(study: Study) -> Sheet | None:
    shown = [measures.COMPLETION_GEOMEAN, measures.COMPLETION_P50, measures.COMPLETION_P95]
    shown.append(measures.COMPLETION_P99)
    counts = (measures.FINISHED, measures.UNFINISHED)
    rows: list[list[Entry]] = [
        [
            *(*labels(cell, study.varying), names_in([cell])[flow["flow"]]),
            *(measure.mean(cell.estimate(measure.column, flow["flow"])) for measure in shown),
            *(Amount(cell.estimate(each.column, flow["flow"]).mean, 1) for each in counts),
        ]
        for cell in study.cells
        for trial in cell.valid[:1]
        for flow in filter(is_short, trial.flows)
    ]
    times = ["Geometric mean", "Median", "95th percentile", "99th percentile"]
    header = [*study.varying, "Flow", *times, "Finished", "Unfinished"]
    note = (
        f"{MEANS} Of the transfers that began after the warm-up. One that was unfinished at the "
        "end counts as longer than it had run; a blank means that too many were."
    )
    title = "Completion times, in ms"
    return Sheet("completion", title, study.testbed, header, rows, note) if rows else None
