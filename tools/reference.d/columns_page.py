"""columns.md, from labctl/measure/declared/ and from what the report knows of each measure."""

from collections.abc import Iterator

from layout import code, described, paragraph, table

from labctl.measure.declared import details
from labctl.measure.declared.column import Column, Columns
from labctl.measure.declared.flows import FLOWS
from labctl.measure.declared.trials import TRIALS
from labctl.results.measures import Subject, of_column

_UNITS_BY_ENDING = {"s": "s", "bps": "bit/s", "bytes": "bytes", "packets": "packets"}
_INTRODUCTION = (
    """This page lists every column of the tables that a [run](../glossary.md#run) produces.
    [`labctl.load`](../python.md) gives each table as a DataFrame, and most are also CSV files in
    the results folder. [Results](../results-format.md) describes that folder.""",
    """The columns that you can use as a [measure](../glossary.md#measure) have an entry under
    "Better". It says which way the report takes the measure to improve.
    [Statistics](../review.md#statistics) has the exact definitions.""",
    """Besides the cases under "Blank", every measured value is blank in a trial that failed. An
    imported log, or a trial that an older labctl ran, leaves blank what it did not record. If you
    load several runs together, each table begins with a column `run`, the name of the folder.""",
)
_TABLES: dict[str, tuple[Columns, str]] = {
    "trials": (
        TRIALS,
        """A row for each [trial](../glossary.md#trial), also in `trials.csv`. After `repetition`
        comes a column for each [axis](../glossary.md#axis). It holds the number that the value
        meant (0.03 for `30ms`), or else its label. The figures of the traffic leave cross traffic
        out. The `path_` columns describe the first path, before any event. The `harm_` columns are
        those of the flow that was harmed most.""",
    ),
    "flows": (
        FLOWS,
        """A row for each [flow](../glossary.md#flow) of each trial, also in `flows.csv`. The
        `path_` columns describe the flow's own path and direction.""",
    ),
    "intervals": (
        details.INTERVALS,
        "A row for each flow and each `interval` of a trial. This table has no CSV file.",
    ),
    "interfaces": (
        details.INTERFACES,
        """A row for each test interface of each trial that was measured, also in `interfaces.csv`.
        The three columns about CPU cores mean nothing in the virtual lab.""",
    ),
    "completions": (
        details.COMPLETIONS,
        "A row for each transfer, such as a short flow or a response, also in `completions.csv`.",
    ),
    "queue": (details.QUEUE, "A row for each sample of each bottleneck, also in `queue.csv`."),
    "distributions": (
        details.DISTRIBUTIONS,
        """The percentiles of round-trip and completion times after the warm-up, for each flow and
        for each whole trial. This table has no CSV file.""",
    ),
    "faults": (
        details.FAULTS,
        "A row for each fault that a [check](checks.md) found. This table has no CSV file.",
    ),
}
_OTHER_FILES = """A plug-in's [metric](../extending.md#a-metric) adds a column to `trials`, to
    `flows` or to both. The CSV files of other commands are described with those commands:
    [`analyze`](../captures.md), [`evaluate`](../evaluate.md), [`search` and `tune`](../search.md),
    and [`workload`](../workload.md). The files in `exports/` are the tables of the
    [report](../review.md)."""


def parts() -> Iterator[str]:
    yield from ("# Columns", *map(paragraph, _INTRODUCTION))
    for name, (columns, introduction) in _TABLES.items():
        rows = [_row(*each, has_measures=name in ("trials", "flows")) for each in columns.items()]
        yield from (f"## {name}", paragraph(introduction))
        yield table(("Column", "Unit", "Meaning", "Blank", "Better"), rows)
    yield from ("## Other columns and files", paragraph(_OTHER_FILES))


def _row(name: str, column: Column, has_measures: bool) -> list[str]:
    unit = column.unit or _UNITS_BY_ENDING.get(name.rpartition("_")[2], "")
    meaning = described(column.meaning, f"the column {name}")
    return [code(name), unit, meaning, column.blank, _better(name) if has_measures else ""]


def _better(name: str) -> str:
    try:
        Subject(name).require_known()
    except ValueError:
        return ""
    return of_column(name).better or "neither"
