"""Which figures a run gets, from its axes and from what it measured."""

import math
from collections.abc import Iterator
from dataclasses import replace

from labctl.measure.series import SENDER_COLUMNS
from labctl.report import relevance
from labctl.report.charts import delay_goodput, distributions, flows, heat_map, means, queue, sender
from labctl.report.charts.canvas import Chart
from labctl.report.charts.means import Roles
from labctl.report.charts.points import Estimated
from labctl.report.findings import drift
from labctl.report.flow_names import names_in
from labctl.report.focus import Focus
from labctl.report.tables.flow_sheets import first_flow, first_flow_name, first_flow_shares
from labctl.report.wording import listed
from labctl.results import measures
from labctl.results.contrasts import Contrasts
from labctl.results.measures import ASYMMETRY, FAIRNESS, GOODPUT, Measure
from labctl.results.study import Study

_WHISKERS = "Means of valid trials, with 95% intervals where there is more than one."
_FEWEST_MAPPED = 5


def charts(focus: Focus, contrasts: Contrasts) -> list[Chart]:
    """The most telling first. Nothing is drawn until it is asked for."""
    study = focus.whole
    found = [of_focus(focus), *(_across_cells(study, contrasts) if study.varying else [])]
    if focus.is_about_transfers:
        found = [chart for chart in found if chart and chart.name != "gain"]
    found += [flows.timelines(study), *_of_delay(focus)]
    if relevance.has_short_flows(study):
        found.append(distributions.chart(study, distributions.COMPLETION))
    found.append(sender.chart(study, is_asked=focus.measure.column in SENDER_COLUMNS))
    if study.varying:
        others = [measures.STABILITY, relevance.rtt_under_load(study)]
        if relevance.has_outages(study):
            others.append(measures.OUTAGE)
        comparable = (m for m in others if sum(bool(c.values(m.column)) for c in study.cells) > 1)
        found += [of_means(study, measure) for measure in comparable]
    for measure in relevance.added(study):
        own = study if study.has(measure.column) else study.by_flow()
        if own.has(measure.column):
            found.append(replace(of_any(own, measure), name=f"metric-{measure.column}"))
    by_name: dict[str, Chart] = {}
    for chart in filter(None, found):
        by_name.setdefault(chart.name, chart)
    return list(by_name.values())


def of_focus(focus: Focus) -> Chart | None:
    """None for goodput and for shares, which have figures anyway."""
    if focus.is_goodput or (focus.measure == measures.SHARE and focus.flow is None):
        return None
    if not focus.study.varying:
        return None
    chart = of_means(focus.study, focus.measure)
    return replace(chart, name=f"{chart.name}-by-flow") if focus.is_by_flow else chart


def _of_delay(focus: Focus) -> Iterator[Chart | None]:
    """Only where a queue builds, or delay is what the report is about."""
    study = focus.whole
    if focus.is_about_delay or any(map(relevance.queueing_s, study.cells)):
        yield distributions.chart(study, distributions.RTT)
        yield delay_goodput.chart(study)
        yield queue.chart(study)
    elif any(any(cell.values(measures.QUEUE_MARKS.column)) for cell in study.cells):
        yield queue.chart(study)


def of_any(study: Study, measure: Measure) -> Chart:
    """Of a study that has the measure. If nothing else varies, each trial gets a bar."""
    return of_means(study if study.varying else study.by_trial(), measure)


def of_means(study: Study, measure: Measure) -> Chart:
    note = " Lower is better." if measure.better == "lower" else ""
    note = " Lower is steadier." if measure == measures.STABILITY else note
    if study.pair and not study.sweep:
        return heat_map.chart(study, measure, *study.pair, f"Means of valid trials.{note}")
    note += drift.caption(study, measure.column)
    of_first = measure == measures.SHARE and study.trials[0].flow is None
    points = {
        cell: Estimated(
            each.mean * measure.scale, each.low * measure.scale, each.high * measure.scale
        )
        for cell in study.cells
        if (each := cell.estimate(measure.column, first_flow(cell) if of_first else None)).n
    }
    roles = Roles.of(study)
    subject = (
        f"The share of {first_flow_name(study.cells)}" if of_first else _subject(study, measure)
    )
    title = f"{subject} by {listed(filter(None, (roles.along, roles.series)))}"
    return means.chart(study, measure.slug, title, measure.axis_title, points, _WHISKERS + note)


def _subject(study: Study, measure: Measure) -> str:
    drawn = {trial.flow for trial in study.trials}
    if drawn == {None}:
        is_sum = measure == GOODPUT and study.is_two_way
        return f"{measure.name}, both directions together," if is_sum else measure.name
    flow, *others = drawn
    return (
        measure.name
        if others or flow is None
        else f"{measure.name} of {names_in(study.cells)[flow]}"
    )


def _across_cells(study: Study, contrasts: Contrasts) -> Iterator[Chart]:
    if not study.has(GOODPUT.column):
        return
    shared = study.has(FAIRNESS.column)
    if study.pair and shared:
        caption = "Mean of Jain's index: 1 is an even split, and 0.5 is all to one flow."
        yield heat_map.chart(study, FAIRNESS, *study.pair, caption)
        caption = "Mean of (first - second) / (first + second): above 0, the row's flow takes more."
        yield heat_map.chart(study, ASYMMETRY, *study.pair, caption)
    yield of_means(study, GOODPUT)
    long = [axis for axis in study.others(study.sweep) if len(study.axes[axis]) >= _FEWEST_MAPPED]
    if study.sweep and long:
        yield heat_map.chart(study, GOODPUT, long[0], study.sweep, "Means of valid trials.")
    if not study.pair and study.baseline and study.baseline[0] != study.sweep:
        yield from _gains(study, contrasts, *study.baseline)
    if any(cell.sharing for cell in study.cells):
        as_curves = study.sweep and first_flow_shares(study.cells)
        yield of_means(study, measures.SHARE) if as_curves else flows.shares(study)
        if shared and not study.pair:
            yield of_means(study, FAIRNESS)


def _gains(study: Study, contrasts: Contrasts, axis: str, label: str) -> Iterator[Chart]:
    points = {}
    for each in contrasts.gains:
        gain, clear = each.comparison.gain, each.comparison.verdict in ("higher", "lower")
        if math.isfinite(gain.value):
            points[each.cell] = Estimated(100 * gain.value, 100 * gain.low, 100 * gain.high, clear)
    if len(points) > 1:
        caption = (
            "With 95% intervals where both cells have more than one trial. Hollow: no clear "
            "difference, under 1%, or too few trials."
        ) + drift.caption(study, GOODPUT.column)
        title = f"Gain in goodput over {axis} {label}"
        yield means.chart(study, "gain", title, "Gain (%)", points, caption)
