"""checks.md, from the docstrings of the checks' functions."""

import inspect
from collections.abc import Iterator

from layout import described, paragraph, table

from labctl.measure import checks

_INTRODUCTION = (
    """labctl puts every [trial](../glossary.md#trial) through these checks, to make sure that it
    measured what you asked for. A trial that fails a check is `invalid`, and is left out of the
    means. Its `reason` begins with the name of the check, which you can look up here.""",
    """An experiment's `waive` may name any check, as in `waive: [timing, cpu]`. The trial then
    stays valid, and labctl still records the failure. [Results](../results-format.md#checks) says
    what happens when a check cannot be made. A [plug-in](../extending.md) can add checks.""",
)


def parts() -> Iterator[str]:
    texts = {
        check.name: described(inspect.getdoc(check.faults), f"the check {check.name}")
        for check in sorted(checks.PARTS, key=lambda check: check.name)
    }
    rows = [
        (f"[`{name}`](#{name})", " ".join(text.partition("\n\n")[0].split()))
        for name, text in texts.items()
    ]
    yield from ("# Checks", *map(paragraph, _INTRODUCTION))
    yield table(("Check", "What it makes sure of"), rows)
    for name, text in texts.items():
        yield from (f"## {name}", text.replace("What to do:", "**What to do:**"))
