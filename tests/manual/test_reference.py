"""docs/reference/ is what the declarations say, and the declarations are true of real tables."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import EXAMPLE, ROOT, SMALL, write

import labctl
from labctl.parts import registry
from labctl.parts.check import Check
from labctl.spec.schema import experiment_schema

REFERENCE = ROOT / "docs/reference"
TABLES = (
    *("trials", "flows", "intervals", "interfaces"),
    *("completions", "queue", "distributions", "faults"),
)


def generate(folder, **environment):
    return subprocess.run(
        [ROOT / "tools/reference", folder],
        env=os.environ | {"PYTHON": sys.executable} | environment,
        capture_output=True,
        text=True,
    )


def documented(page):
    """The name that begins each row of the page's tables, by section."""
    sections = re.split(r"(?m)^## ", (REFERENCE / page).read_text())[1:]
    return {each.split("\n")[0]: re.findall(r"(?m)^\| `([^`]+)` \|", each) for each in sections}


def test_the_committed_reference_is_what_the_declarations_give():
    done = generate("made")
    assert done.returncode == 0, done.stderr
    made, committed = (
        {file.name: file.read_text() for file in folder.iterdir()}
        for folder in (Path("made"), REFERENCE)
    )
    assert made == committed, "run tools/reference"


def test_a_declaration_without_a_description_stops_the_generator():
    ignored = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(ROOT / "labctl", Path("other/labctl").resolve(), ignore=ignored)
    for name in ("native", "programs"):
        Path("other", name).symlink_to(ROOT / name)
    file = package / "spec/event.py"
    file.write_text(file.read_text().replace("    at: ", "    colour: str\n    at: "))
    done = generate("made", PYTHONPATH=str(package.parent))
    assert done.returncode == 1
    assert "EventSettings.colour has no description" in done.stderr


def test_every_key_of_the_schema_is_described_there_and_in_the_reference():
    schema = experiment_schema()
    listed = {key.rpartition(".")[2] for keys in documented("keys.md").values() for key in keys}
    for model in (schema, *schema["$defs"].values()):
        for key, field in model["properties"].items():
            assert field["description"], key
            assert key in listed


def test_every_check_says_when_it_fails_and_what_to_do():
    sections = re.split(r"(?m)^## ", (REFERENCE / "checks.md").read_text())[1:]
    texts = {each.split()[0]: " ".join(each.split()) for each in sections}
    assert texts.keys() == registry.all_of(Check).keys()
    for name, text in texts.items():
        assert "fails" in text and "What to do:" in text, name


def without_axes(columns, results):
    return [name for name in columns if name not in results.labels.columns]


def test_the_documented_columns_are_those_of_the_loaded_example():
    results, columns = labctl.load(EXAMPLE), documented("columns.md")
    assert [name for name in columns if columns[name]] == list(TABLES)
    assert without_axes(results.trials, results) == columns["trials"]
    for table in TABLES[1:]:
        assert list(getattr(results, table)) == columns[table], table


@pytest.mark.lab
def test_the_documented_columns_are_those_of_every_csv_file_of_a_new_run():
    requests = "  - {from: other, to: server, response: 10kB}\n"
    results, columns = labctl.run(write(SMALL + requests), out="out"), documented("columns.md")
    files = sorted(Path("out").glob("*.csv"))
    assert len(files) == 5
    for file in files:
        assert next(csv.reader(file.read_text().splitlines())) == columns[file.stem], file.name
    # A value in a row that no column declares would be lost without a word.
    (trial,) = results.runs[0].results
    assert trial.row.keys() <= {*columns["trials"]}
    assert {name for row in trial.flow_rows for name in row} <= {*columns["flows"]}
