"""Findings that describe means, and claim no difference between them."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from labctl.report import measures
from labctl.report.findings.sweeps import levelling as levelling
from labctl.report.measures import GOODPUT, Measure
from labctl.report.tables.flow_sheets import (
    common_settings,
    first_flow,
    first_flow_shares,
    flow_name,
    group_name,
)
from labctl.report.wording import at, scope
from labctl.results.statistics import Estimate
from labctl.results.study import Cell, Record, Study

_WARMUP_FACTOR = 1.05
_FAIR = 0.99
_QUEUEING_FACTOR, _QUEUEING_S = 1.25, 0.002


def goodput_range(study: Study, cells: list[Cell]) -> str:
    return f"Goodput {_extent(study, cells, GOODPUT)}."


def after_warmup(study: Study, cells: list[Cell]) -> Iterator[str]:
    """Goodput includes the warm-up, which matters where that was much slower than the rest."""
    later = {}
    for cell in cells:
        setup = cell.manifest.trial.setup if cell.manifest else None
        if setup and setup.warmup_s and not any(flow.start_s for flow in setup.flows):
            courses = (course for trial in cell.valid for course in trial.courses)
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


def delays(study: Study, cells: list[Cell]) -> Iterator[str]:
    yield from _queueing(study, cells)
    if measures.has_outages(study):
        extent = _extent(study, _having(cells, measures.OUTAGE), measures.OUTAGE)
        yield f"The longest time without delivery {extent}."


def sharing(study: Study, cells: list[Cell]) -> Iterator[str]:
    if shared := [cell for cell in cells if cell.sharing]:
        yield from _strongest(study, shared)
        yield from _least_even(study, shared)
    yield from _apart(study, cells)


def _strongest(study: Study, cells: list[Cell]) -> Iterator[str]:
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
        start = "The first flow's mean share"
        start += ", averaged over the settings," * bool(study.others(study.baseline[0]))
    if len(shares) > 1:
        means = {name: fmean(each) for name, each in shares.items()}
        least, *_, most = sorted(means, key=means.__getitem__)
        yield (
            f"{start} is highest for {most}, {means[most]:.1%}, and lowest for {least}, "
            f"{means[least]:.1%}."
        )


def _least_even(study: Study, cells: list[Cell]) -> Iterator[str]:
    groups = [(cell, group) for cell in cells for group in cell.sharing]
    cell, group = min(groups, key=lambda each: _fairness(*each).mean)
    index = _fairness(cell, group)
    if index.mean >= _FAIR:
        every = " in every cell" if len(cells) > 1 else ""
        if all(len(flows) == len(own.own_flows) for own, flows in groups):
            who = "The flows share the path"
        else:
            who = "The flows that have a bottleneck in common share it"
        yield f"{who} evenly: Jain's index averages {_FAIR} or more{every}."
        return
    among = f" among {group_name(group)}" if len(group) < len(cell.own_flows) else ""
    sentence = f"Jain's index{among} is {measures.FAIRNESS.mean(index)}"
    if len(groups) > 1:
        sentence = f"Sharing is least even{at(cell, study.varying)}: {sentence}"
    most = max(group, key=lambda flow: cell.estimate("share", flow["flow"]).mean)
    share = cell.estimate("share", most["flow"])
    if share.low > 1 / len(group) or share.n == 1:
        taker = f"flow {most['flow']} ({flow_name(most)})"
        whose = "their" if among else "the"
        sentence += f", and {taker} takes {measures.SHARE.mean(share)}% of {whose} goodput"
    else:
        sentence += ", and no flow is clearly ahead across the trials"
    yield f"{sentence}{', but that had not settled' if cell.unsettled('share') else ''}."


def _fairness(cell: Cell, group: list[Record]) -> Estimate:
    return cell.estimate("fairness", group[0]["flow"])


def _apart(study: Study, cells: list[Cell]) -> Iterator[str]:
    apart = [
        cell
        for cell in cells
        if cell.manifest
        and len(cell.own_flows) > 1
        and not any(cell.values("group", flow["flow"]) for flow in cell.own_flows)
    ]
    if apart:
        yield (
            f"The flows never compete for a bottleneck{scope(study, apart, study.varying)}, so "
            "they have no shares and no fairness."
        )


def _queueing(study: Study, cells: list[Cell]) -> Iterator[str]:
    measure = measures.rtt_under_load(study)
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


def _path_changes(cell: Cell) -> bool:
    """Then a longer round trip need not be the load's doing."""
    setup = cell.manifest.trial.setup if cell.manifest else None
    return bool(setup and (setup.other_links or any(e.rtt_s is not None for e in setup.events)))


def _extent(study: Study, cells: list[Cell], measure: Measure) -> str:
    def told(cell: Cell) -> str:
        return f"{measure.text(cell.estimate(measure.column))}{at(cell, study.varying)}"

    order = sorted(cells, key=lambda cell: cell.estimate(measure.column).mean)
    if len(order) == 1:
        return f"is {told(order[0])}"
    if len({measure.text(cell.estimate(measure.column)) for cell in order}) == 1:
        return f"is {measure.text(order[0].estimate(measure.column))} in each"
    return f"ranges from {told(order[0])} to {told(order[-1])}"


def _having(cells: list[Cell], measure: Measure) -> list[Cell]:
    return [cell for cell in cells if cell.values(measure.column)]
