"""A file of published figures, as docs/compare.md describes it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from pydantic import Field, PlainValidator, model_validator

from labctl import locations
from labctl.compare.metrics import Compared, kind_of
from labctl.errors import InputError
from labctl.results.statistics import Estimate
from labctl.spec import units
from labctl.spec.document import Table, Text, read_table
from labctl.spec.fields import matching, short_form
from labctl.spec.tuning import read_profile
from labctl.spec.validation import Model, origin_of, suggest, validate
from labctl.store.run_folder import RunFolder

FOLDER = "experiments/published"
_MEAN_TOLERANCE = 0.01
_UNIT_EXAMPLES = {"rate": "Mbit/s", "size": "GiB", "time": "ms", "bare": "'%', or no unit"}


def _number(text: object) -> float:
    found = units.quantity(text) if isinstance(text, str) else None
    if found is None or found.kind != "bare":
        raise ValueError("write one number with a decimal point, and its unit under 'unit'")
    return float(found.value)


Number = Annotated[float, PlainValidator(_number)]


class Entry(Model):
    """One published number, or with its table's `across`, a row of them."""

    at: dict[str, Any] = {}
    value: Number | None = None
    runs: list[Number] = []
    between: list[Number] = Field([], min_length=2, max_length=2)
    values: list[Annotated[Number | None, short_form(lambda text: text or None)]] = []
    note: str = ""

    @model_validator(mode="after")
    def _is_one_figure(self) -> "Entry":
        forms = (self.value is not None or self.runs, self.between, self.values)
        if sum(map(bool, forms)) != 1:
            raise ValueError("give 'value', 'runs' or both; or else 'between', or 'values'")
        if self.value is not None and self.runs:
            mean = fmean(self.runs)
            if abs(mean - self.value) > _MEAN_TOLERANCE * max(map(abs, self.runs)):
                raise ValueError(f"its runs average {mean:g}, not {self.value:g}; correct one")
        return self

    @property
    def estimate(self) -> Estimate:
        """With n = 0 unless the runs are given."""
        mean = fmean(self.runs or self.between) if self.value is None else self.value
        return replace(Estimate.of(self.runs), mean=mean)


class PublishedTable(Model):
    name: str
    measured: str = ""
    metric: Annotated[str, matching(r"\w+", "a column's name, as in goodput_bps")] = "goodput_bps"
    flow: int | None = Field(None, ge=0)
    unit: str = ""
    gain_over: dict[str, Any] = {}
    at: dict[str, Any] = {}
    across: dict[str, list[Any]] = Field({}, max_length=1)
    cells: list[Entry] = Field(min_length=1)

    @model_validator(mode="after")
    def _adds_up(self) -> "PublishedTable":
        kind, unit = kind_of(self.metric), units.quantity(f"1 {self.unit}")
        if self.gain_over and self.unit != "%":
            raise ValueError("a gain is in percent; write unit: '%'")
        if self.gain_over and any(entry.runs for entry in self.cells):
            raise ValueError("a gain is of two means, and has no 'runs'; give its 'value'")
        found = unit and unit.kind.replace("percent", "bare")
        if not self.gain_over and found != kind:
            raise ValueError(f"{self.metric} needs a 'unit' such as {_UNIT_EXAMPLES[kind]}")
        width = sum(map(len, self.across.values()))
        for index, entry in enumerate(self.cells):
            if len(entry.values) != width:
                raise ValueError(f"cell {index} has {len(entry.values)} 'values', 'across' {width}")
        return self

    @property
    def quantity(self) -> Compared:
        return Compared(self.metric, self.flow, bool(self.gain_over))

    def entries(self) -> Iterator[tuple[int, Entry]]:
        """By place in `cells`: single numbers in base units, each with its whole `at`."""
        scale = float(units.unit_of(f"1 {self.unit}")[1])
        places = [{axis: value} for axis in self.across for value in self.across[axis]]
        for index, entry in enumerate(self.cells):
            row = [pair for pair in zip(places, entry.values, strict=True) if pair[1] is not None]
            for place, value in row if places else [({}, entry.value)]:
                single = {
                    "at": self.at | entry.at | place,
                    "value": value and value * scale,
                    "runs": [run * scale for run in entry.runs],
                    "between": sorted(end * scale for end in entry.between),
                    "values": [],
                }
                yield index, entry.model_copy(update=single)


class Published(Model):
    version: int = Field(1, ge=1, le=1)
    source: str
    notes: Annotated[list[str], short_form(lambda note: [note])] = []
    setup: dict[str, Any] = {}
    tables: list[PublishedTable] = Field(min_length=1)


def read_published(path: Path) -> tuple[Published, Table]:
    """With its document, which knows each value's line."""
    document = read_table(path)
    if "flows" in document and "tables" not in document:
        raise InputError(f"{path} is an experiment; name a run's folder or published figures")
    setup = document.get("setup")
    if isinstance(setup, Table) and isinstance(name := setup.get("tuning"), Text):
        setup["tuning"] = read_profile(name, path.parent)
    published = validate(Published, document)
    names = [table.name for table in published.tables]
    for index, each in enumerate(names):
        if each in names[:index]:
            raise origin_of(document, ("tables", index)).error("repeats a name; choose another")
    return published, document


def find_published(name: str, beside: Path = Path()) -> Path:
    # By name first: table7.yaml in the present folder is more likely the experiment.
    known = locations.named_files(FOLDER)
    path = known.get(name.lower()) or locations.find(name, FOLDER, beside)
    if path is None:
        cure = suggest(Path(name).stem, known)
        raise InputError(f"no run or published figures are called {name!r}; {cure}")
    return path


def published_for(run: RunFolder) -> Path | None:
    """What its experiment names, or else the figures with its experiment's file name."""
    stored = run.path / "experiment.yaml"
    name = read_table(stored).get("published") if stored.exists() else None
    if isinstance(name, Text) and name:
        return find_published(name, run.path)
    return locations.named_files(FOLDER).get(Path(run.record.experiment).stem.lower())
