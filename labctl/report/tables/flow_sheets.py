"""The tables of how flows behaved: steadiness, delay, sharing and SCTP's streams."""

from dataclasses import replace
from itertools import zip_longest
from statistics import fmean

from labctl.display.sheet import Amount, Entry, Sheet
from labctl.report import relevance
from labctl.report.findings import drift
from labctl.report.flow_names import names_in, what_it_runs
from labctl.report.tables.goodput_sheets import MEANS, labels
from labctl.report.wording import count, listed
from labctl.results import measures
from labctl.results.measures import Measure
from labctl.results.statistics import Estimate
from labctl.results.study import Record, StudiedCell, Study


def first_flow(cell: StudiedCell) -> int:
    return int(cell.own_flows[0]["flow"])


def first_flow_name(cells: list[StudiedCell]) -> str:
    numbers = {first_flow(cell) for cell in cells if cell.own_flows}
    return names_in(cells)[numbers.pop()] if len(numbers) == 1 else "the first tested flow"


def first_flow_shares(cells: list[StudiedCell]) -> list[StudiedCell]:
    """The cells in which the first flow has a share."""
    return [cell for cell in cells if cell.own_flows and cell.values("share", first_flow(cell))]


def group_name(cell: StudiedCell, group: list[Record]) -> str:
    """'flows 0 and 2 on path near', or 'the flows going back'."""
    way = group[0].get("direction")
    if cell.is_two_way and len(group) == sum(f.get("direction") == way for f in cell.own_flows):
        return f"the flows going {way}"
    numbers = listed(str(flow["flow"]) for flow in group)
    path = group[0].get("via")
    return f"flows {numbers}" + (f" on path {path.split()[0]}" if isinstance(path, str) else "")


def common_settings(study: Study, cells: list[StudiedCell]) -> dict[str, list[StudiedCell]]:
    """By label of the baseline's axis, its cells in the settings that every label has."""
    assert study.baseline
    axis = study.baseline[0]
    every = len(study.labels(axis, cells))
    groups = study.groups(study.others(axis), cells).values()
    common = [cell for group in groups if len(group) == every for cell in group]
    return {label: own for (label,), own in study.groups([axis], common).items()}


def rivals(study: Study) -> Sheet | None:
    if not (study.has_rivals and study.baseline) or study.pair or study.baseline[0] == study.sweep:
        return None
    by_label = common_settings(study, first_flow_shares(study.cells))
    means = {
        label: (
            fmean(cell.estimate().mean for cell in cells),
            fmean(cell.estimate(flow=first_flow(cell)).mean for cell in cells),
            fmean(cell.estimate("share", first_flow(cell)).mean for cell in cells),
        )
        for label, cells in by_label.items()
    }
    shown = (measures.GOODPUT, measures.GOODPUT, measures.SHARE)
    rows: list[list[Entry]] = [
        [Amount(rank), label, *(m.amount(x) for m, x in zip(shown, means[label], strict=True))]
        for rank, label in enumerate(sorted(means, key=means.__getitem__, reverse=True), 1)
    ]
    axis, settings = study.baseline[0], max(map(len, by_label.values()), default=0)
    name = first_flow_name(study.cells)
    header = ["Rank", axis, "All flows (Mbit/s)", f"Goodput of {name} (Mbit/s)", "Its share (%)"]
    title = f"Each {axis}, ranked over all settings by the flows' total"
    note = f"Means of the cells' means over {count(settings, 'setting')}. The order is not tested."
    note += drift.caption(study, "share")
    return Sheet("rivals", title, study.testbed, header, rows, note) if rows else None


def behaviour(study: Study) -> Sheet | None:
    wanted = [measures.STABILITY, measures.IDLE_RTT, measures.LOADED_RTT, measures.PING_RTT]
    wanted += [measures.RETRANSMISSIONS, measures.COMPLETION]
    if relevance.has_outages(study):
        wanted.append(measures.OUTAGE)
    shown = [measure for measure in wanted if study.has(measure.column)]
    rows = [
        [*labels(cell, study.varying), *(m.mean(cell.estimate(m.column)) for m in shown)]
        for cell in study.cells
    ]
    header = [*study.varying, *(measure.heading for measure in shown)]
    title, note = "Stability, delay and loss", f"{MEANS} {measures.STABILITY.how_to_read}"
    if any(
        relevance.has_several_paths(cell.manifest.trial.setup)
        for cell in study.cells
        if cell.manifest
    ):
        note += " Round trips are means over all the paths; flows.csv has each flow's."
    return Sheet("behaviour", title, study.testbed, header, rows, note) if shown else None


def fairness(study: Study) -> Sheet | None:
    wanted = (measures.FAIRNESS, measures.ASYMMETRY)
    if not (shown := [measure for measure in wanted if study.has(measure.column)]):
        return None
    rows = []
    for cell in study.cells:
        times = cell.estimate(measures.CONVERGENCE.column)
        means = [_marked(cell, measure) for measure in shown]
        converged: list[Entry] = [
            f"{times.n} of {shared}" if (shared := cell.estimate("fairness").n) else "",
            measures.CONVERGENCE.mean(times),
        ]
        rows.append([*labels(cell, study.varying), *means, *converged])
    header = [*study.varying, *(measure.heading for measure in shown)]
    header += ["Trials that converged", measures.CONVERGENCE.heading]
    note = f"{MEANS} Convergence is of only the trials that converged."
    if _has_several_groups(study):
        note += " Of several bottlenecks, these are of the one that was shared least evenly."
    note += drift.note(study, *(measure.column for measure in shown))
    details = {"Drift": [drift.remark(cell) for cell in study.cells]}
    return Sheet("fairness", "Fairness between flows", study.testbed, header, rows, note, details)


def shares(study: Study) -> Sheet | None:
    if not any(len(trial.flows) > 1 for trial in study.trials):
        return None
    several = _has_several_groups(study)
    sharing = [measures.SHARE, measures.FAIRNESS] if several else [measures.SHARE]
    shown = [measures.GOODPUT, *sharing, measures.STABILITY]
    if study.has_rivals and any(map(relevance.queueing_s, study.cells)):
        shown += [measures.RTT_P50, measures.RTT_P95]
    flows = [(cell, flow) for cell in study.cells for flow in (cell.valid or cell.trials)[0].flows]
    rows: list[list[Entry]] = [
        [
            *labels(cell, study.varying),
            *(Amount(flow["flow"]), str(flow["sender"]), what_it_runs(flow)),
            *(_marked(cell, measure, flow["flow"]) for measure in shown),
        ]
        for cell, flow in flows
    ]
    header = [*study.varying, "Flow", "Sender", "Uses", *(measure.heading for measure in shown)]
    if any(isinstance(flow.get("via"), str) for _, flow in flows):
        header.append("Path")
        for row, (_, flow) in zip(rows, flows, strict=True):
            row.append(flow["via"] if isinstance(flow["via"], str) else "")
    if any(flow.get("direction") == "back" for _, flow in flows):
        header.append("Direction")
        for row, (_, flow) in zip(rows, flows, strict=True):
            row.append(flow["direction"])
    note = (
        f"{MEANS} A share is among the flows of one bottleneck, while all of those were active, "
        f"without cross traffic. {measures.STABILITY.how_to_read}"
        f"{drift.note(study, 'share', measures.GOODPUT.column)}"
    )
    details = {"Drift": [drift.remark(cell) for cell, _ in flows]}
    title = "Each flow's goodput and share"
    return Sheet("shares", title, study.testbed, header, rows, note, details)


def _has_several_groups(study: Study) -> bool:
    return any(len(cell.sharing) > 1 for cell in study.cells)


def _marked(cell: StudiedCell, measure: Measure, flow: int | None = None) -> Amount:
    amount = measure.mean(cell.estimate(measure.column, flow))
    return replace(amount, mark=drift.mark(cell, measure.column, flow))


def streams(study: Study) -> Sheet | None:
    rows: list[list[Entry]] = [
        [
            *labels(cell, study.varying),
            *(Amount(flow["flow"]), Amount(stream)),
            Amount(
                estimate.mean, 0, estimate.half_width, bounds=measures.bounds_of("received_bytes")
            ),
        ]
        for cell in study.cells
        for flow in cell.own_flows
        for stream, estimate in enumerate(_stream_bytes(cell, flow["flow"]))
    ]
    header = [*study.varying, "Flow", "Stream", "Received (bytes)"]
    title = "Bytes on each SCTP stream"
    return Sheet("streams", title, study.testbed, header, rows, MEANS) if rows else None


def _stream_bytes(cell: StudiedCell, index: int) -> list[Estimate]:
    found = (f.get("stream_bytes") for t in cell.valid for f in t.flows if f["flow"] == index)
    by_trial = [map(float, text.split()) for text in found if isinstance(text, str)]
    return [Estimate.of(stream) for stream in zip_longest(*by_trial, fillvalue=0.0)]
