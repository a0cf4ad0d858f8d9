"""What a run shows, in a few sentences. Each claim of a difference has passed its test."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from labctl.display.text import decimals_for
from labctl.report.findings import observations
from labctl.report.measures import GOODPUT
from labctl.report.wording import at, listed, scope, span
from labctl.results.contrasts import Contrast, Contrasts, Ranking
from labctl.results.study import StudiedCell, Study

_MOST_WINNERS, _MOST_RIVALS, _MOST_EFFECTS, _ENOUGH = 2, 3, 2, 5
_SWITCHES = {"true", "false", "on", "off", "yes", "no", "none", "first", "all"}


def findings(study: Study, contrasts: Contrasts) -> list[str]:
    measured = [cell for cell in study.cells if cell.estimate().n]
    if not measured:
        if not study.trials:
            return ["No trial has finished, so there is nothing to conclude."]
        return [f"No trial of {len(study.trials)} is valid, so there is nothing to conclude."]
    found = []
    if all(len(cell.valid) == 1 for cell in measured):
        found.append(
            "No cell has more than one valid trial, which allows no conclusion: any difference "
            "may be chance. What follows is only what was seen; repeat it to test it."
        )
    found += observations.directions(study, measured)
    sharing = list(observations.sharing(study, measured))
    goodput = _goodput(study, contrasts, measured)
    if study.has_rivals or study.is_two_way:
        found += [*sharing, *(f"Of the flows' total: {_uncapitalised(s)}" for s in goodput[:2])]
    else:
        found += [*goodput, *sharing]
    found += observations.after_warmup(study, measured)
    return [*found, *observations.delays(study, measured)]


def _goodput(study: Study, contrasts: Contrasts, measured: list[StudiedCell]) -> list[str]:
    found: list[str] = []
    if study.baseline and not study.pair and study.baseline[0] != study.sweep:
        found += _winners(study, contrasts.rankings)
        found += _gains(study, contrasts.gains)
        found = found or [observations.goodput_range(study, measured)]
        found += _without_baseline(study, contrasts.rankings)
    else:
        found.append(observations.goodput_range(study, measured))
    found += observations.levelling(study, measured)
    effects = {a: each for a, each in contrasts.effects.items() if a not in (study.pair or ())}
    if study.baseline and (axis := study.baseline[0]) == study.sweep:
        last = study.labels(axis)[-1]
        effects[axis] = [each for each in contrasts.gains if each.cell.labels[axis] == last]
    largest_first = sorted(effects, key=lambda a: -max(map(_size, _clear(effects[a])), default=0))
    told = [line for axis in largest_first for line in _effect(study, axis, effects[axis])]
    return found + told[: max(1, min(_MOST_EFFECTS, _ENOUGH - len(found)))]


def _winners(study: Study, rankings: list[Ranking]) -> Iterator[str]:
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
        yield f"The {_win(study, axis, won)}."
    if rest := sorted(wins, key=lambda label: -len(wins[label]))[_MOST_WINNERS:]:
        best = f"highest goodput is with {axis}" if _is_setting(study, axis) else "fastest is"
        yield f"Elsewhere, the {best} {listed(rest, 'or')}; see the ranking."
    if level:
        rates = sorted(cell.estimate().mean for cell in level)
        subject = "value" if _is_setting(study, axis) else "choice"
        best = span([str(GOODPUT.amount(rate)) for rate in rates])
        yield (
            f"The {subject} of {axis} makes no practical difference{scope(study, level, others)}: "
            f"all are within 1% of the best, {best} Mbit/s."
        )
    if undecided:
        where = scope(study, [each.cells[0] for each in undecided], others)
        close = {
            cell
            for each in undecided
            for cell, lead in zip(each.cells[1:], each.leads, strict=True)
            if lead.verdict != "higher"
        }
        names = study.labels(axis, [*close, *(each.cells[0] for each in undecided)])
        few = len(names) < len(study.labels(axis)) and len(names) <= _MOST_RIVALS
        ending = f": {listed(names)} are too close to call" if few else ""
        if _is_setting(study, axis):
            yield f"No value of {axis} clearly gives the highest goodput{where}{ending}."
        else:
            yield f"No {axis} is clearly the fastest{where}{ending}."


def _without_baseline(study: Study, rankings: list[Ranking]) -> Iterator[str]:
    """Where the baseline alone gave no figure, there is no gain to say who leads."""
    assert study.baseline
    axis, baseline = study.baseline
    others = study.others(axis)
    failed = [cell for cell in study.cells if cell.labels[axis] == baseline and not cell.valid]
    if not failed:
        return
    name = _named(study, axis, baseline)
    yield f"The baseline, {name}, has no valid trial{scope(study, failed, others)}."
    settings, groups, wins = study.groups(others, failed), study.groups(others), defaultdict(list)
    for each in rankings:
        (key,) = study.groups(others, each.cells)
        rivals = len(groups[key] if study.finished else study.axes[axis]) - 1
        if key in settings and each.winner and len(each.cells) == rivals:
            wins[each.winner.labels[axis]].append(each)
    for won in sorted(wins.values(), key=len, reverse=True)[:_MOST_WINNERS]:
        yield f"Of the others, the {_win(study, axis, won)}."


def _win(study: Study, axis: str, won: list[Ranking]) -> str:
    where = scope(study, [each.cells[0] for each in won], study.others(axis))
    gains = [each.leads[0].gain.value for each in won]
    seconds = {each.cells[1].labels[axis] for each in won}
    second = seconds.pop() if len(seconds) == 1 else "the next"
    best = won[0].cells[0].labels[axis]
    if _is_setting(study, axis):
        margins = _ahead(gains, "more than", "as much as")
        return f"highest goodput{where} is with {axis} {best}: {margins} with {second}"
    return f"fastest {axis}{where} is {best}, {_ahead(gains, 'ahead of', 'as fast as')} {second}"


def _is_setting(study: Study, axis: str) -> bool:
    """A number or a switch, which unlike an algorithm or a network is not itself fast."""
    return all(
        not label[:1].isalpha() or label.casefold() in _SWITCHES for label in study.labels(axis)
    )


def _named(study: Study, axis: str, label: str) -> str:
    return f"{axis} {label}" if _is_setting(study, axis) else label


def _gains(study: Study, gains: list[Contrast]) -> Iterator[str]:
    assert study.baseline
    axis, baseline = study.baseline
    others, by_label = study.others(axis), defaultdict(list)
    for each in gains:
        if each.comparison.verdict != "too few trials":
            by_label[each.cell.labels[axis]].append(each)
    order = sorted(by_label, key=lambda k: -fmean(c.comparison.gain.value for c in by_label[k]))
    for label in order if len(order) <= _MOST_RIVALS else (order[0], order[-1]):
        own = by_label[label]
        clear = _clear(own)
        if len(study.labels(axis)) > 2 and all(c.comparison.verdict == "within 1%" for c in own):
            continue
        base, name = _named(study, axis, baseline), _named(study, axis, label)
        sentence = f"Against {base}, {name} {_outcomes(study, axis, own)}."
        if clear:
            most = max(clear, key=_size)
            lead_in = f"The largest gap is{at(most.cell, others)}:" if len(clear) > 1 else "That is"
            sentence += f" {lead_in} {_evidence(most)}."
        yield sentence


def _effect(study: Study, axis: str, contrasts: list[Contrast]) -> Iterator[str]:
    if tested := [each for each in contrasts if each.comparison.verdict != "too few trials"]:
        first, last = tested[0].reference.labels[axis], tested[0].cell.labels[axis]
        outcomes = _outcomes(study, axis, tested)
        yield f"Against {axis} {first}, {axis} {last} {outcomes}."


def _outcomes(study: Study, axis: str, contrasts: list[Contrast]) -> str:
    by_words, is_setting = defaultdict(list), _is_setting(study, axis)
    nothing = {each.comparison.verdict for each in contrasts} - {"higher", "lower"}
    for each in contrasts:
        by_words[each.comparison.verdict if _clear([each]) else "nothing"].append(each)
    parts = []
    for verdict, alike in sorted(by_words.items()):
        gains = [each.comparison.gain.value for each in alike]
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
        parts.append(words + scope(study, [each.cell for each in alike], study.others(axis)))
    return "; it ".join(parts)


def _evidence(contrast: Contrast) -> str:
    each = contrast.comparison
    ours, theirs = GOODPUT.amount(each.sample.mean), GOODPUT.amount(each.baseline.mean)
    bounded = each.gain.high < float("inf")
    interval = f"{each.gain.low:+.1%} to {each.gain.high:+.1%}" if bounded else "unbounded"
    return f"{ours} against {theirs} Mbit/s ({each.gain.value:+.1%}; 95% interval {interval})"


def _clear(contrasts: Sequence[Contrast]) -> list[Contrast]:
    return [each for each in contrasts if each.comparison.verdict in ("higher", "lower")]


def _size(contrast: Contrast) -> float:
    return abs(contrast.comparison.gain.value)


def _uncapitalised(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def _ahead(gains: Sequence[float], by_percent: str, by_factor: str) -> str:
    if any(map(math.isnan, gains)):  # over a mean of zero
        return by_percent
    if max(gains) < 1:
        return f"{_percents(gains)} {by_percent}"
    factors = [f"{1 + gain:.{decimals_for(1 + gain, 0)}f}" for gain in sorted(gains)]
    return f"{span(factors)} times {by_factor}"


def _percents(gains: Sequence[float]) -> str:
    return span([f"{size:.1%}" for size in sorted(map(abs, gains))])
