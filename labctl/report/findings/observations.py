"""Findings that describe means, and claim no difference between them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean

from labctl.report import relevance
from labctl.report.flow_names import names_in
from labctl.report.tables.flow_sheets import (
    common_settings,
    first_flow,
    first_flow_name,
    first_flow_shares,
    group_name,
)
from labctl.report.wording import at, scope
from labctl.results import measures
from labctl.results.measures import GOODPUT, Measure
from labctl.results.statistics import Estimate
from labctl.results.study import Record, StudiedCell, Study

_WARMUP_FACTOR = 1.05
_FAIR = 0.99
_QUEUEING_FACTOR, _QUEUEING_S = 1.25, 0.002


def range_of(study: Study, cells: list[StudiedCell], measure: Measure) -> str:
    subject = "Goodput" if measure == GOODPUT else f"The {measure.noun}"
    return f"{subject} {_extent(study, _having(cells, measure), measure)}."


def completions(study: Study, cells: list[StudiedCell]) -> Iterator[str]:
    if relevance.has_short_flows(study) and study.has(measures.COMPLETION_P50.column):
        yield range_of(study, cells, measures.COMPLETION_P50)


def directions(study: Study, cells: list[StudiedCell]) -> Iterator[str]:
    """A sum of two directions can rise while the flow that one cares about falls."""
    if not (two_way := [cell for cell in cells if cell.is_two_way]):
        return
    where = scope(study, two_way, study.varying) if len(two_way) < len(cells) else ""
    yield f"Flows go both ways{where}, and a trial's goodput is the sum of the two directions."
    for direction, way in (("forward", "to the far side"), ("back", "back")):
        means = {cell: _one_way(cell, direction) for cell in cells}
        extent = _extent_of(study, {cell: each for cell, each in means.items() if each.n}, GOODPUT)
        yield f"The goodput of the flows that go {way} {extent}."


def _one_way(cell: StudiedCell, direction: str) -> Estimate:
    flows = [flow["flow"] for flow in cell.own_flows if flow.get("direction") == direction]
    trials = cell.valid if flows else []
    return Estimate.of(trial.goodput_of(flows) for trial in trials)


def after_warmup(study: Study, cells: list[StudiedCell]) -> Iterator[str]:
    """Goodput includes the warm-up, which matters where that was much slower than the rest."""
    later = {}
    for cell in cells:
        setup = cell.manifest.trial.setup if cell.manifest else None
        if setup and setup.warmup_s and not any(flow.start_s for flow in setup.flows):
            courses = (course for trial in cell.valid for course in trial.result.courses)
            totals = [fmean(c.blocks) for c in courses if c[:2] == (GOODPUT.column, None)]
            if totals and fmean(totals) > _WARMUP_FACTOR * cell.estimate().mean > 0:
                later[cell] = fmean(totals)
    if later:
        cell = max(later, key=lambda cell: later[cell] / cell.estimate().mean)
        where = f" most{at(cell, study.varying)}" if len(cells) > 1 else ""
        yield (
            f"Goodput includes the warm-up, which lowers it{where}: it is "
            f"{GOODPUT.amount(later[cell])} Mbit/s without, and "
            f"{GOODPUT.amount(cell.estimate().mean)} with."
        )


def delays(study: Study, cells: list[StudiedCell]) -> Iterator[str]:
    yield from _queueing(study, cells)
    if relevance.has_outages(study):
        extent = _extent(study, _having(cells, measures.OUTAGE), measures.OUTAGE)
        yield f"The longest time without delivery {extent}."


def sharing(study: Study, cells: list[StudiedCell]) -> Iterator[str]:
    if shared := [cell for cell in cells if cell.sharing]:
        yield from _strongest(study, shared)
        yield from _least_even(study, shared)
    yield from _apart(study, cells)


def _strongest(study: Study, cells: list[StudiedCell]) -> Iterator[str]:
    """Which label takes most from its rivals, and which least."""
    if not study.has_rivals:
        return
    shares = defaultdict(list)
    if study.pair:
        for cell in cells:
            names = [cell.labels[axis] for axis in study.pair]
            for name, flow in zip(names, cell.own_flows, strict=True):
                if names[0] != names[1]:
                    shares[name].append(cell.estimate("share", flow["flow"]).mean)
        start = "Averaged over its unlike rivals and all settings, the mean share"
    elif study.baseline and study.baseline[0] != study.sweep:
        for label, own in common_settings(study, first_flow_shares(cells)).items():
            name = f"{study.baseline[0]} {label}"
            shares[name] = [cell.estimate("share", first_flow(cell)).mean for cell in own]
        start = f"The mean share of {first_flow_name(cells)}"
        start += ", averaged over the settings," if study.others(study.baseline[0]) else ""
    if len(shares) > 1:
        means = {name: fmean(each) for name, each in shares.items()}
        least, *_, most = sorted(means, key=means.__getitem__)
        yield (
            f"{start} is highest for {most}, {means[most]:.1%}, and lowest for {least}, "
            f"{means[least]:.1%}."
        )


def _least_even(study: Study, cells: list[StudiedCell]) -> Iterator[str]:
    every_group = ((cell, group) for cell in cells for group in cell.sharing)
    if not (groups := [each for each in every_group if _fairness(*each).n]):
        return
    cell, group = min(groups, key=lambda each: _fairness(*each).mean)
    index = _fairness(cell, group)
    if index.mean >= _FAIR:
        every = " in every cell" if len(cells) > 1 else ""
        if len(judged := {id(own): own for own, _ in groups}) < len(study.cells):
            every = scope(study, list(judged.values()), study.varying)
        if all(len(flows) == len(own.own_flows) for own, flows in groups):
            who = "The flows share the path"
        else:
            who = "The flows that have a bottleneck in common share it"
        yield f"{who} evenly: Jain's index averages {_FAIR} or more{every}."
        return
    among = f" among {group_name(cell, group)}" if len(group) < len(cell.own_flows) else ""
    sentence = f"Jain's index{among} is {measures.FAIRNESS.mean(index)}"
    if len(groups) > 1:
        sentence = f"Sharing is least even{at(cell, study.varying)}: {sentence}"
    else:
        sentence += at(cell, study.varying)
    most = max(group, key=lambda flow: cell.estimate("share", flow["flow"]).mean)
    share = cell.estimate("share", most["flow"])
    if share.low > 1 / len(group) or share.n == 1:
        taker = names_in([cell])[most["flow"]]
        whose = "their" if among else "the"
        sentence += f", and {taker} takes {measures.SHARE.mean(share)}% of {whose} goodput"
    else:
        sentence += ", and no flow is clearly ahead across the trials"
    yield f"{sentence}{', but that had not settled' if cell.unsettled('share') else ''}."


def _fairness(cell: StudiedCell, group: list[Record]) -> Estimate:
    return cell.estimate("fairness", group[0]["flow"])


def _apart(study: Study, cells: list[StudiedCell]) -> Iterator[str]:
    apart = [
        cell
        for cell in cells
        if cell.manifest
        and len(cell.own_flows) > 1
        and not any(cell.values("group", flow["flow"]) for flow in cell.own_flows)
    ]
    if apart:
        whose = "flows' data" if any(cell.is_two_way for cell in apart) else "flows"
        yield (
            f"The {whose} never compete for a bottleneck{scope(study, apart, study.varying)}, so "
            "they have no shares and no fairness."
        )


def _queueing(study: Study, cells: list[StudiedCell]) -> Iterator[str]:
    measure = relevance.rtt_under_load(study)
    rtts = {
        cell: (cell.estimate(measures.IDLE_RTT.column).mean, cell.estimate(measure.column).mean)
        for cell in _having(_having(cells, measure), measures.IDLE_RTT)
        if not _path_changes(cell)
    }
    rises = {
        cell: loaded - idle
        for cell, (idle, loaded) in rtts.items()
        if loaded > max(idle * _QUEUEING_FACTOR, idle + _QUEUEING_S)
    }
    if rises:
        cell = max(rises, key=rises.__getitem__)
        where = f" most{at(cell, study.varying)}:" if len(cells) > 1 else ""
        idle, loaded = measure.amount(rtts[cell][0]), measure.text(cell.estimate(measure.column))
        yield f"Load raises the round trip{where} from {idle} ms to {loaded}."


def _path_changes(cell: StudiedCell) -> bool:
    """Then a longer round trip need not be the load's doing."""
    setup = cell.manifest.trial.setup if cell.manifest else None
    return bool(
        setup
        and (relevance.has_several_paths(setup) or any(e.rtt_s is not None for e in setup.events))
    )


def _extent(study: Study, cells: list[StudiedCell], measure: Measure) -> str:
    return _extent_of(study, {cell: cell.estimate(measure.column) for cell in cells}, measure)


def _extent_of(study: Study, means: Mapping[StudiedCell, Estimate], measure: Measure) -> str:
    def told(cell: StudiedCell) -> str:
        return f"{measure.text(means[cell])}{at(cell, study.varying)}"

    order = sorted(means, key=lambda cell: means[cell].mean)
    if len(order) == 1:
        return f"is {told(order[0])}"
    if len({measure.text(mean) for mean in means.values()}) == 1:
        return f"is {measure.text(means[order[0]])} in each"
    return f"ranges from {told(order[0])} to {told(order[-1])}"


def _having(cells: list[StudiedCell], measure: Measure) -> list[StudiedCell]:
    return [cell for cell in cells if cell.values(measure.column)]
