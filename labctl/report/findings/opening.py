"""The sentences that open a report, on its page, in the terminal and in a notebook."""

from collections.abc import Callable
from dataclasses import dataclass

from labctl.report.findings import drift, expectations, stalls, validity
from labctl.report.findings.answer import answer
from labctl.report.findings.headlines import findings
from labctl.report.focus import Focus
from labctl.results.contrasts import Contrasts
from labctl.results.expectations import Judgement


@dataclass(frozen=True)
class Opening:
    answer: list[str]
    warnings: list[str]
    details: list[str]
    limits: list[str]

    @classmethod
    def of(
        cls,
        focus: Focus,
        contrasts: Contrasts,
        judgements: list[Judgement],
        reworded: Callable[[str], str] = str,
    ) -> "Opening":
        """`contrasts` are those of goodput. `reworded` adapts advice that names an option."""
        study = focus.whole
        details = findings(study, contrasts, focus)
        first = [*answer(focus, details), *expectations.all_met(judgements)]
        warnings = [
            *expectations.warnings(study, judgements),
            *validity.warnings(study),
            *map(reworded, [*stalls.warnings(study), *drift.warnings(study)]),
        ]
        return cls(first, warnings, [each for each in details if each not in first], focus.limits)

    @property
    def sentences(self) -> list[str]:
        return [*self.answer, *self.warnings, *self.details, *self.limits]
