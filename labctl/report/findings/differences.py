"""How a measure differs between cells. Each claim of a difference has passed its test."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from labctl.display.text import decimals_for
from labctl.report.findings import observations, sweeps
from labctl.report.wording import at, listed, scope, span
from labctl.results.contrasts import Contrast, Contrasts, Ranking
from labctl.results.measures import GOODPUT, Measure
from labctl.results.study import Study

_MOST_WINNERS, _MOST_RIVALS, _MOST_EFFECTS, _ENOUGH = 2, 3, 2, 5
_SWITCHES = {"true", "false", "on", "off", "yes", "no", "none", "first", "all"}


def differences(study: Study, contrasts: Contrasts, measure: Measure) -> list[str]:
    """Of a study that has the measure; the most telling first."""
    measured = [cell for cell in study.cells if cell.values(measure.column)]
    extent = observations.range_of(study, measured, measure)
    found: list[str] = []
    if study.baseline and not study.pair and study.baseline[0] != study.sweep:
        found += _winners(study, contrasts.rankings, measure)
        found += _gains(study, contrasts.gains, measure)
        if not found or (measure != GOODPUT and not _clear(contrasts.gains)):
            found = [extent, *found[:1]]
        found += _without_baseline(study, contrasts.rankings, measure)
    else:
        found.append(extent)
    found += sweeps.levelling(study, measured, measure)
    effects = {a: each for a, each in contrasts.effects.items() if a not in (study.pair or ())}
    if study.baseline and (axis := study.baseline[0]) == study.sweep:
        last = study.labels(axis)[-1]
        effects[axis] = [each for each in contrasts.gains if each.cell.labels[axis] == last]
    largest_first = sorted(effects, key=lambda a: -max(map(_size, _clear(effects[a])), default=0))
    told = [line for axis in largest_first for line in _effect(study, axis, effects[axis], measure)]
    return found + told[: max(1, min(_MOST_EFFECTS, _ENOUGH - len(found)))]


def _winners(study: Study, rankings: list[Ranking], measure: Measure) -> Iterator[str]:
    assert study.baseline
    axis = study.baseline[0]
    others = study.others(axis)
    if len(study.labels(axis)) < 3:
        return  # the gain says it all
    wins, level, undecided = defaultdict(list), [], []
    # A cell that is absent from a finished run was excluded; from another, it may be yet to run.
    groups = study.groups(others).values()
    rivals = {
        cell: len(cells) if study.finished else len(study.axes[axis])
        for cells in groups
        for cell in cells
    }
    for each in rankings:
        verdicts = {lead.verdict for lead in each.leads}
        if "too few trials" in verdicts or len(each.cells) < rivals[each.cells[0]]:
            continue  # a rival that is not measured well enough might win
        if each.winner:
            wins[each.winner.labels[axis]].append(each)
        elif verdicts == {"within 1%"}:
            level.append(each.cells[0])
        else:
            undecided.append(each)
    for won in sorted(wins.values(), key=len, reverse=True)[:_MOST_WINNERS]:
        yield f"The {_win(study, axis, won, measure)}."
    if rest := sorted(wins, key=lambda label: -len(wins[label]))[_MOST_WINNERS:]:
        best = "fastest is" if is_race(study, axis, measure) else f"{_best(measure)} is with {axis}"
        yield f"Elsewhere, the {best} {listed(rest, 'or')}; see the ranking."
    if level:
        means = sorted(cell.estimate(measure.column).mean for cell in level)
        subject = "value" if _is_setting(study, axis) else "choice"
        best = measure.with_unit(span([str(measure.amount(mean)) for mean in means]))
        yield (
            f"The {subject} of {axis} makes no practical difference{scope(study, level, others)}: "
            f"all are within 1% of the best, {best}."
        )
    if undecided:
        where = scope(study, [each.cells[0] for each in undecided], others)
        close = {
            cell
            for each in undecided
            for cell, lead in zip(each.cells[1:], each.leads, strict=True)
            if lead.verdict != each.ahead
        }
        names = study.labels(axis, [*close, *(each.cells[0] for each in undecided)])
        few = len(names) < len(study.labels(axis)) and len(names) <= _MOST_RIVALS
        ending = f": {listed(names)} are too close to call" if few else ""
        if not is_race(study, axis, measure):
            yield f"No value of {axis} clearly gives the {_best(measure)}{where}{ending}."
        else:
            yield f"No {axis} is clearly the fastest{where}{ending}."


def _without_baseline(study: Study, rankings: list[Ranking], measure: Measure) -> Iterator[str]:
    """Where the baseline alone gave no figure, there is no gain to say who leads."""
    assert study.baseline
    axis, baseline = study.baseline
    others = study.others(axis)
    failed = [cell for cell in study.cells if cell.labels[axis] == baseline and not cell.valid]
    if not failed:
        return
    name = named(study, axis, baseline)
    yield f"The baseline, {name}, has no valid trial{scope(study, failed, others)}."
    settings, groups, wins = study.groups(others, failed), study.groups(others), defaultdict(list)
    for each in rankings:
        (key,) = study.groups(others, each.cells)
        rivals = len(groups[key] if study.finished else study.axes[axis]) - 1
        if key in settings and each.winner and len(each.cells) == rivals:
            wins[each.winner.labels[axis]].append(each)
    for won in sorted(wins.values(), key=len, reverse=True)[:_MOST_WINNERS]:
        yield f"Of the others, the {_win(study, axis, won, measure)}."


def _win(study: Study, axis: str, won: list[Ranking], measure: Measure) -> str:
    where = scope(study, [each.cells[0] for each in won], study.others(axis))
    gains = [each.leads[0].gain.value for each in won]
    seconds = {each.cells[1].labels[axis] for each in won}
    second = seconds.pop() if len(seconds) == 1 else "the next"
    best = won[0].cells[0].labels[axis]
    if measure != GOODPUT:
        margins = f"{_moved(gains, won[0].ahead, measure)}, against {second}"
        return f"{_best(measure)}{where} is with {axis} {best}: {margins}"
    if _is_setting(study, axis):
        margins = _ahead(gains, "more than", "as much as")
        return f"highest goodput{where} is with {axis} {best}: {margins} with {second}"
    return f"fastest {axis}{where} is {best}, {_ahead(gains, 'ahead of', 'as fast as')} {second}"


def _best(measure: Measure) -> str:
    return f"{'lowest' if measure.better == 'lower' else 'highest'} {measure.noun}"


def is_race(study: Study, axis: str, measure: Measure) -> bool:
    """Whether its labels can be called fast and slow."""
    return measure == GOODPUT and not _is_setting(study, axis)


def _is_setting(study: Study, axis: str) -> bool:
    """A number or a switch, which unlike an algorithm or a network is not itself fast."""
    return all(
        not label[:1].isalpha() or label.casefold() in _SWITCHES for label in study.labels(axis)
    )


def named(study: Study, axis: str, label: str) -> str:
    return f"{axis} {label}" if _is_setting(study, axis) else label


def _gains(study: Study, gains: list[Contrast], measure: Measure) -> Iterator[str]:
    assert study.baseline
    axis, baseline = study.baseline
    others, by_label = study.others(axis), defaultdict(list)
    for each in gains:
        if each.comparison.verdict != "too few trials":
            by_label[each.cell.labels[axis]].append(each)
    sign = 1 if measure.better == "lower" else -1
    order = sorted(by_label, key=lambda k: sign * fmean(_gap(c, measure) for c in by_label[k]))
    for label in order if len(order) <= _MOST_RIVALS else (order[0], order[-1]):
        own = by_label[label]
        clear = _clear(own)
        if len(study.labels(axis)) > 2 and all(c.comparison.verdict == "within 1%" for c in own):
            continue
        base, name = named(study, axis, baseline), named(study, axis, label)
        sentence = f"Against {base}, {name} {_outcomes(study, axis, own, measure)}."
        if clear:
            most = max(clear, key=lambda each: abs(_gap(each, measure)))
            lead_in = f"The largest gap is{at(most.cell, others)}:" if len(clear) > 1 else "That is"
            sentence += f" {lead_in} {_evidence(most, measure)}."
        yield sentence


def _effect(study: Study, axis: str, contrasts: list[Contrast], measure: Measure) -> Iterator[str]:
    if tested := [each for each in contrasts if each.comparison.verdict != "too few trials"]:
        first, last = tested[0].reference.labels[axis], tested[0].cell.labels[axis]
        outcomes = _outcomes(study, axis, tested, measure)
        yield f"Against {axis} {first}, {axis} {last} {outcomes}."


def _outcomes(study: Study, axis: str, contrasts: list[Contrast], measure: Measure) -> str:
    by_words, is_setting = defaultdict(list), _is_setting(study, axis)
    nothing = {each.comparison.verdict for each in contrasts} - {"higher", "lower"}
    for each in contrasts:
        by_words[each.comparison.verdict if _clear([each]) else "nothing"].append(each)
    parts = []
    for verdict, alike in sorted(by_words.items()):
        gains = [each.comparison.gain.value for each in alike]
        where = scope(study, [each.cell for each in alike], study.others(axis))
        if measure != GOODPUT:
            parts.append(_outcome(verdict, gains, measure, where, nothing == {"within 1%"}))
            continue
        if verdict == "higher" and is_setting:
            words = f"gives {_ahead(gains, 'more', 'the')} goodput"
        elif verdict == "lower" and is_setting:
            words = f"gives {_percents(gains)} less goodput"
        elif verdict == "higher":
            words = f"is {_ahead(gains, 'faster', 'as fast')}"
        elif verdict == "lower":
            words = f"is {_percents(gains)} slower"
        elif nothing == {"within 1%"}:
            words = "is within 1%"
        else:
            words = "shows no clear difference" + (
                " of 1% or more" if "within 1%" in nothing else ""
            )
        parts.append(words + where)
    return "; it ".join(parts)


def _outcome(verdict: str, gains: list[float], measure: Measure, where: str, is_level: bool) -> str:
    if verdict == "nothing":
        words = "is within 1%" if is_level else "shows no clear difference"
        return f"{words} in {measure.noun}{where}"
    judged = "better" if verdict == measure.better else "worse" if measure.better else "different"
    return f"is {judged}{where}: the {measure.noun} is {_moved(gains, verdict, measure)}"


def _moved(gains: Sequence[float], way: str, measure: Measure) -> str:
    if not measure.has_gains or any(map(math.isnan, gains)):
        return way
    return _ahead(gains, "higher", "as high") if way == "higher" else f"{_percents(gains)} lower"


def _gap(contrast: Contrast, measure: Measure) -> float:
    """The gain; or the difference, where a gain says nothing."""
    each = contrast.comparison
    if measure.has_gains:
        return each.gain.value if each.baseline.mean else math.inf if each.sample.mean else 0.0
    return each.sample.mean - each.baseline.mean


def _evidence(contrast: Contrast, measure: Measure) -> str:
    each = contrast.comparison
    ours, theirs = measure.amount(each.sample.mean), measure.amount(each.baseline.mean)
    means = f"{ours} against {measure.with_unit(theirs)}"
    if not (measure.has_gains and each.baseline.mean):
        return means
    bounded = each.gain.high < float("inf")
    interval = f"{each.gain.low:+.1%} to {each.gain.high:+.1%}" if bounded else "unbounded"
    return f"{means} ({each.gain.value:+.1%}; 95% interval {interval})"


def _clear(contrasts: Sequence[Contrast]) -> list[Contrast]:
    return [each for each in contrasts if each.comparison.verdict in ("higher", "lower")]


def _size(contrast: Contrast) -> float:
    return abs(contrast.comparison.gain.value)


def _ahead(gains: Sequence[float], by_percent: str, by_factor: str) -> str:
    if any(map(math.isnan, gains)):  # over a mean of zero
        return by_percent
    if max(gains) < 1:
        return f"{_percents(gains)} {by_percent}"
    factors = [f"{1 + gain:.{decimals_for(1 + gain, 0)}f}" for gain in sorted(gains)]
    return f"{span(factors)} times {by_factor}"


def _percents(gains: Sequence[float]) -> str:
    return span([f"{size:.1%}" for size in sorted(map(abs, gains))])
