"""How a run met its `expect`, in words and as a table."""

import math

from labctl.display.sheet import Entry, Sheet
from labctl.report.flow_names import names_in
from labctl.report.wording import at
from labctl.results.expectations import Judgement
from labctl.results.measures import of_column
from labctl.results.study import Study

_MOST_TOLD = 10


def misses(study: Study, judgements: list[Judgement]) -> list[str]:
    """A sentence for each."""
    return [_miss(study, each) for each in judgements if not each.is_met]


def all_met(judgements: list[Judgement]) -> list[str]:
    """A sentence, if there are expectations and none was missed."""
    texts = dict.fromkeys(each.condition.text for each in judgements)
    return [f"Met: {'; '.join(texts)}."] if texts and all(j.is_met for j in judgements) else []


def warnings(study: Study, judgements: list[Judgement]) -> list[str]:
    """The first few misses."""
    missed = misses(study, judgements)
    more = len(missed) - _MOST_TOLD
    rest = [f"Missed: {more} more, which the report's table of expectations lists."]
    return missed[:_MOST_TOLD] + (rest if more > 0 else [])


def sheet(study: Study, judgements: list[Judgement]) -> Sheet | None:
    rows: list[list[Entry]] = [
        [
            each.condition.text,
            *(each.cell.labels[axis] if each.cell else "" for axis in study.varying),
            _whose(each) or "the trial",
            _found(each),
            "met" if each.is_met else ": ".join(filter(None, ("missed", each.lack))),
        ]
        for each in sorted(judgements, key=lambda each: each.is_met)
    ]
    header = ["Expected", *study.varying, "Of", "Found", "Verdict"]
    note = "Each is held against the mean of a cell's valid trials."
    return (
        Sheet("expectations", "Expectations", study.testbed, header, rows, note) if rows else None
    )


def _miss(study: Study, judgement: Judgement) -> str:
    cell, whose = judgement.cell, _whose(judgement)
    where = (f", for {whose}" if whose else "") + (at(cell, study.varying) if cell else "")
    found = "" if math.isnan(judgement.value) else f"found {_found(judgement)}"
    told = ", but ".join(filter(None, (found, judgement.lack)))
    return f"Missed: {judgement.condition.text}{where}: {told}."


def _whose(judgement: Judgement) -> str:
    if judgement.flow is None:
        return ""
    names = names_in([judgement.cell] if judgement.cell else [])
    return names.get(judgement.flow, f"flow {judgement.flow}")


def _found(judgement: Judgement) -> str:
    """With as many digits as it takes to tell it from the limit."""
    if math.isnan(judgement.value):
        return "-"
    measure = of_column(judgement.condition.subject.column)
    found, limit = measure.amount(judgement.value), judgement.condition.limit * measure.scale
    fitting = range(found.decimals, found.decimals + 7)
    places = next((n for n in fitting if round(found.value, n) != round(limit, n)), found.decimals)
    return measure.with_unit(f"{found.value:.{places}f}")
