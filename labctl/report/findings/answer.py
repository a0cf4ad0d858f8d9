"""A run's answer: who led and by how much, in the few sentences that a person would say."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from labctl.report.findings import sweeps
from labctl.report.findings.differences import is_race, named
from labctl.report.findings.settings import where
from labctl.report.flow_names import names_in
from labctl.report.focus import Focus
from labctl.report.wording import listed, span
from labctl.results import measures
from labctl.results.contrasts import Ranking
from labctl.results.measures import Measure
from labctl.results.statistics import TestedGain
from labctl.results.study import StudiedCell, Study

_MOST_SENTENCES = 4
_TIE = 0.01
"""As in the verdicts: a difference under 1% is never a win."""
_EVEN = 1.1
"""A flow has an even share if it has no more than this many times its due."""
_NUMBERS = {2: "the two", 3: "all three", 4: "all four", 5: "all five"}
_UNREPEATED = (
    "Each result rests on one trial, which allows no conclusion yet: a difference may be chance. "
    "Set 'repeat' to 5 or more to test it."
)
_ONE_TRIAL = "A single trial allows no conclusion. Set 'repeat' to 5 or more to see the spread."


class _Lead(NamedTuple):
    """Of the best cell over its baseline, or over the second if the baseline is the best."""

    best: StudiedCell
    other: StudiedCell
    close: tuple[StudiedCell, ...]
    """Those that the best is not clearly ahead of."""


def answer(focus: Focus, findings: Sequence[str]) -> list[str]:
    """Where no sentence here suits the run, it is the first of its `findings`."""
    measured = [cell for cell in focus.whole.cells if cell.estimate().n]
    if not measured:
        return list(findings[:1])
    told = [*_main(focus)][:_MOST_SENTENCES] or list(findings[:1])
    if all(len(cell.valid) == 1 for cell in measured):
        told.append(_UNREPEATED if len(measured) > 1 else _ONE_TRIAL)
    return [*focus.remarks, *told]


def _main(focus: Focus) -> Iterator[str]:
    study, measure = focus.whole, focus.named
    is_about_sharing = focus.measure == measures.SHARE or (focus.is_goodput and not focus.is_asked)
    if study.pair or (study.is_two_way and focus.is_goodput):
        return
    if study.has_rivals and is_about_sharing:
        yield from _takers(study)
    elif focus.flow is not None or not focus.is_by_flow:
        study = focus.study
        if study.baseline and study.baseline[0] != study.sweep:
            yield from _leaders(study, focus.contrasts.rankings, measure)
        having = [cell for cell in study.cells if cell.values(measure.column)]
        yield from sweeps.levelling(study, having, measure)


def _leaders(study: Study, rankings: list[Ranking], measure: Measure) -> Iterator[str]:
    assert study.baseline
    axis, baseline = study.baseline
    others, groups = study.others(axis), study.groups(study.others(axis))
    leads: dict[tuple[str, str], list[_Lead]] = defaultdict(list)
    tied: list[Ranking] = []
    unclear: list[Ranking] = []
    for each in rankings:
        (key,) = study.groups(others, each.cells)
        if len(each.cells) < len(groups[key] if study.finished else study.axes[axis]):
            continue  # a rival that has no valid trial might lead
        if lead := _lead(each, axis, baseline):
            leads[lead.best.labels[axis], lead.other.labels[axis]].append(lead)
        else:
            (tied if _is_tie(each) else unclear).append(each)
    for alike in sorted(leads.values(), key=len, reverse=True):
        told = _told(study, axis, alike, measure)
        yield _sentence(where(study, [lead.best for lead in alike], others), told)
    if tied:
        cells = [cell for each in tied for cell in each.cells]
        count = len(study.labels(axis, cells))
        who = _NUMBERS.get(count, f"all {count}") if leads else _all_of(study, axis, cells)
        subject = "" if measure == measures.GOODPUT else f" in {measure.noun}"
        told = f"{who} tied{subject}, at {_amounts(cells, measure)}"
        yield _sentence(where(study, [each.cells[0] for each in tied], others), told)
    if unclear:
        place = where(study, [each.cells[0] for each in unclear], others)
        yield _sentence(place, _undecided(study, axis, unclear, measure))


def _undecided(study: Study, axis: str, rankings: list[Ranking], measure: Measure) -> str:
    firsts = [each.cells[0] for each in rankings]
    who = listed((named(study, axis, label) for label in study.labels(axis, firsts)), "or")
    told = f"{who} had the {_side(measure)} mean {measure.noun.removeprefix('mean ')}"
    return (
        f"{told}, but the trials vary too much to call that a win; more repetitions may settle it"
    )


def _side(measure: Measure) -> str:
    return "lowest" if measure.better == "lower" else "highest"


def _lead(ranking: Ranking, axis: str, baseline: str) -> _Lead | None:
    """A lead must pass its test, unless there are too few trials for any."""
    best, *rest = ranking.cells
    behind: list[StudiedCell] = []
    # From the last, so that it never says "ahead of the second, but perhaps not of the third".
    for cell, lead in reversed(list(zip(rest, ranking.leads, strict=True))):
        is_untested = lead.verdict == "too few trials"
        if lead.verdict != ranking.ahead and not (is_untested and _differ(lead)):
            break
        behind.insert(0, cell)
    if not behind:
        return None
    other = next((cell for cell in behind if cell.labels[axis] == baseline), behind[0])
    return _Lead(best, other, tuple(cell for cell in rest if cell not in behind))


def _is_tie(ranking: Ranking) -> bool:
    untested = [lead for lead in ranking.leads if lead.verdict != "within 1%"]
    return all(lead.verdict == "too few trials" and not _differ(lead) for lead in untested)


def _differ(lead: TestedGain) -> bool:
    return abs(lead.sample.mean - lead.baseline.mean) > _TIE * abs(lead.baseline.mean)


def _told(study: Study, axis: str, leads: list[_Lead], measure: Measure) -> str:
    best, other = (named(study, axis, cell.labels[axis]) for cell in leads[0][:2])
    ours, theirs = ([lead.best for lead in leads], [lead.other for lead in leads])
    means = [(b.estimate(measure.column), o.estimate(measure.column)) for b, o, _ in leads]
    if is_race(study, axis, measure) and all(behind.mean for _, behind in means):
        factors = sorted(ahead.mean / behind.mean for ahead, behind in means)
        told = f"{best} led {other} by {span([_percent(each - 1) for each in factors])}%"
        if factors[-1] >= 2:
            told = (
                f"{best} was {span([f'{each:.1f}' for each in factors])} times as fast as {other}"
            )
        if len(leads) == 1:
            told += f" ({measure.amount(means[0][0].mean)} against {_amounts(theirs, measure)})"
    else:
        told = (
            f"{best} gave the {_side(measure)} {measure.noun}: {_amounts(ours, measure)}, against "
            f"{_amounts(theirs, measure)} with {other}"
        )
    if close := [cell for lead in leads for cell in lead.close]:
        names = listed((named(study, axis, label) for label in study.labels(axis, close)), "or")
        always = all(lead.close for lead in leads)
        told += f", and was not {'' if always else 'always '}clearly better than {names}"
    if any(1 in (ahead.n, behind.n) for ahead, behind in means) and _has_repeats(study):
        told += ", but one trial is too few to be sure"
    return told


def _has_repeats(study: Study) -> bool:
    return any(len(cell.valid) > 1 for cell in study.cells)


def _takers(study: Study) -> Iterator[str]:
    """Which flow took most of its bottleneck, in the cells that have just one."""
    outcomes: dict[str, list[tuple[StudiedCell, float]]] = defaultdict(list)
    for cell in study.cells:
        if len(cell.sharing) != 1 or not cell.values("fairness"):
            continue
        names = names_in([cell])
        shares = {names[f["flow"]]: cell.estimate("share", f["flow"]) for f in cell.sharing[0]}
        taker, *rest = sorted(shares, key=lambda name: -shares[name].mean)
        share, due = shares[taker], 1 / len(shares)
        if share.mean <= _EVEN * due and (cell.estimate("fairness").mean > 0.98):
            outcome = "the flows shared the link about evenly"
        elif share.n > 1 and share.low <= due:
            outcome = "the shares varied too much to say which flow takes more"
        else:
            rivals = rest[0] if len(rest) == 1 else f"{len(rest)} other flows"
            when = " after the warm-up" if cell.has_warmup else ""
            outcome = f"{taker} took \0 of the goodput{when}, in competition with {rivals}"
        outcomes[outcome].append((cell, share.mean))
    if len(outcomes) > _MOST_SENTENCES:
        return
    for outcome, found in sorted(outcomes.items(), key=lambda each: "\0" not in each[0]):
        percents = span([f"{100 * share:.0f}" for share in sorted(each for _, each in found)])
        place = where(study, [cell for cell, _ in found], study.varying)
        yield _sentence(place, outcome.replace("\0", f"{percents}%"))


def _all_of(study: Study, axis: str, cells: list[StudiedCell]) -> str:
    labels = study.labels(axis, cells)
    if len(labels) > max(_NUMBERS):
        return f"the {len(labels)} values of {axis}"
    return listed([named(study, axis, labels[0]), *labels[1:]])


def _amounts(cells: list[StudiedCell], measure: Measure) -> str:
    means = sorted(cell.estimate(measure.column).mean for cell in cells)
    return measure.with_unit(span([str(measure.amount(mean)) for mean in means]))


def _percent(share: float) -> str:
    return f"{100 * share:.{0 if share >= 0.095 else 1}f}"


def _sentence(place: str, told: str) -> str:
    """A name keeps its own letters, even at the start."""
    if place:
        return f"{place[0].upper()}{place[1:]}, {told}."
    return f"T{told[1:]}." if told.startswith("the ") else f"{told}."
