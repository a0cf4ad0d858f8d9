"""Gives a YAML or INI block to the reader that labctl would give it to."""

from pathlib import Path

import jsonschema
from ruamel.yaml import YAML

from labctl import locations
from labctl.compare.published import read_published
from labctl.evaluate.criteria import CRITERIA, read_criteria
from labctl.parts import registry
from labctl.plan.plan import make_plan
from labctl.spec.document import read_table
from labctl.spec.experiment import load_experiment
from labctl.spec.inventory import load_inventory
from labctl.spec.lab_variables import HostVariables
from labctl.spec.program import parse_program
from labctl.spec.recipe import RecipeFile, read_recipe
from labctl.spec.schema import experiment_schema
from labctl.spec.tuning import Tuning
from labctl.spec.validation import validate
from labctl.testbed.virtual.lab import review


def check_settings(block):
    """A block that is marked `not run` may name files and hosts that are not here."""
    registry.look_again()
    path = Path(block.file_name or f"example.{block.language}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(block.text, encoding="utf-8")  # a later block may have replaced it
    if block.language == "ini":
        if _is_in(path, locations.INVENTORIES):
            load_inventory(str(path))
        return
    document = read_table(path)
    if all(key.startswith(("labctl_", "ansible_")) for key in document):
        _check_host_variables(document)
    elif _is_in(path, locations.INVENTORIES):
        load_inventory(str(path))
    elif _is_in(path, locations.KERNELS):
        validate(RecipeFile, document) if block.is_excused else read_recipe(path)
    elif _is_in(path, locations.TUNING):
        validate(Tuning, document)
    elif _is_in(path, locations.PROGRAMS):
        parse_program(path.read_bytes(), str(path))
    elif _is_in(path, locations.EVALUATION) and path.stem == CRITERIA:
        read_criteria()
    elif "tables" in document:
        read_published(path)
    elif _is_whole_experiment(document) and not block.is_excused:
        make_plan(load_experiment(str(path)), load_inventory("virtual"), 1, review)
    else:
        _check_part_of_experiment(block.text)


def _is_in(path, folder):
    return f"/{path.parent}".endswith(f"/{folder}")


def _is_whole_experiment(document):
    return {"duration", "flows"} <= document.keys() and {"path", "paths"} & document.keys()


def _check_host_variables(document):
    for key in [key for key in document if key.startswith("ansible_")]:
        del document[key]
    validate(HostVariables, document)


def _check_part_of_experiment(text):
    schema = experiment_schema()
    del schema["required"], schema["oneOf"]
    errors = jsonschema.Draft202012Validator(schema).iter_errors(YAML(typ="safe").load(text))
    if error := jsonschema.exceptions.best_match(errors):
        raise AssertionError(
            f"not a part of an experiment: {error.json_path}: {error.message}. Name any other "
            "kind of file in its first line, as in '# kernels/mine.yaml'"
        )
