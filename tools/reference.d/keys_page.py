"""keys.md, from the docstrings of the models' fields and the declarations of the queues."""

from collections.abc import Iterator
from typing import Any, NamedTuple, get_args, get_origin

from forms import default_of, form_of
from layout import code, described, paragraph, table
from pydantic import BaseModel

from labctl.emulators import queues
from labctl.emulators.queue_parameters import Kind
from labctl.spec import selection
from labctl.spec.descriptions import field_descriptions
from labctl.spec.event import EventSettings
from labctl.spec.flow import FlowSettings
from labctl.spec.lab_variables import HostVariables, NamedPath
from labctl.spec.path import Direction, PathProperties, PathSettings
from labctl.spec.program import Program
from labctl.spec.recipe import RecipeFile
from labctl.spec.schema import experiment_schema
from labctl.spec.settings import Heading, HostSettings, Layout, Repeat, Settings
from labctl.spec.tuning import Tuning
from labctl.spec.validation import model_within


class Section(NamedTuple):
    title: str
    introduction: str


_HEADINGS = ("Key", "Value", "Default", "Meaning")
_INTRODUCTION = """This page lists every key that you can write in labctl's files. Use it to look a
    key up. To learn how to write an [experiment](../glossary.md#experiment), read
    [Experiments](../experiments.md) first."""
_NOTATION = """A dot shows a key inside another key: `loss.burst` is the `burst` in
    `loss: {rate: 1%, burst: 5}`. `NAME` stands for a name of your choice. Times, rates, sizes and
    shares are written with [units](../experiments.md#units). A list of names may be written as a
    single name. A nested key is "required" only if you write the mapping that holds it."""
_SECTIONS: dict[type[BaseModel], Section] = {
    PathSettings: Section(
        "Path", "The keys of `path`, and of each of `paths`. [Paths](../paths.md) explains them."
    ),
    FlowSettings: Section(
        "Flows", "The keys of each entry of `flows`. [Traffic](../traffic.md) explains them."
    ),
    EventSettings: Section(
        "Events",
        "The keys of each entry of `events`. [Events](../traffic.md#events) explains them.",
    ),
    HostSettings: Section(
        "Hosts", "The keys of each host under `hosts`, as in `hosts: {distant: {extra_rtt: 70ms}}`."
    ),
    Repeat: Section("Repeat", "The keys of `repeat`, when it is more than a number."),
    Layout: Section(
        "Report", "The keys of `report`. [Reviewing a run](../review.md) describes the report."
    ),
    Tuning: Section(
        "Tuning profiles",
        """The keys of a file in `experiments/tuning/`, or of `tuning` in an experiment. A setting
        that you leave out stays as the host has it. [Tuning](../tuning.md) explains them.""",
    ),
    RecipeFile: Section(
        "Recipes",
        "The keys of a file in `kernels/`. [Recipes](../provisioning.md#recipes) explains them.",
    ),
    Program: Section(
        "Programs", "The keys of a file in `programs/`. [Programs](../programs.md) explains them."
    ),
    HostVariables: Section(
        "Inventory variables",
        """The variables that labctl reads from an inventory. Set them on a host or on a group.
        [Inventory](../inventory.md) explains them.""",
    ),
    NamedPath: Section(
        "Inventory paths",
        "The keys of each path in `labctl_paths`. [Paths](../inventory.md#paths) explains them.",
    ),
}
_LIKE_A_PATH = dict.fromkeys([Direction, PathProperties], _SECTIONS[PathSettings])


def parts() -> Iterator[str]:
    yield from ("# Keys", paragraph(_INTRODUCTION), paragraph(_NOTATION))
    yield from ("## Experiment", "The keys at the top level of an experiment file.")
    yield table(_HEADINGS, [*_rows(Settings), *_matrix_rows(), *_rows(Heading)])
    for model, section in _SECTIONS.items():
        yield from (f"## {section.title}", paragraph(section.introduction))
        yield table(_HEADINGS, _rows(model))
        if model is PathSettings:
            yield from _queues()


def _rows(model: type[BaseModel], prefix: str = "") -> Iterator[list[str]]:
    texts = field_descriptions(model)
    for name, field in model.model_fields.items():
        key, inner = prefix + (field.alias or name), model_within(field.annotation)
        meaning = described(texts.get(name), f"{model.__name__}.{name}")
        section = (_SECTIONS | _LIKE_A_PATH).get(inner) if inner else None
        if section:
            meaning += f" See [{section.title}](#{section.title.lower().replace(' ', '-')})."
        yield [code(key), form_of(field.annotation, field.metadata), default_of(field), meaning]
        if inner and not section:
            yield from _rows(inner, f"{key}.NAME." if _is_by_name(field.annotation) else f"{key}.")


def _is_by_name(annotation: Any) -> bool:
    return get_origin(annotation) is dict or any(map(_is_by_name, get_args(annotation)))


def _matrix_rows() -> Iterator[list[str]]:
    declared = experiment_schema()["properties"]
    for key in ("matrix", *selection.KEYS):
        form = "list" if "array" in declared[key]["type"] else "mapping"
        meaning = described(declared[key]["description"], key)
        yield [code(key), form, "", f"{meaning} See [Axes](../experiments.md#axes)."]


def _queues() -> Iterator[str]:
    yield "## Queues"
    yield paragraph(
        """The queues that `path.queue` can name, with their parameters. The size of every queue is
        the `buffer` of its path. [Queues](../paths.md#queues) explains them."""
    )
    for queue in queues.PARTS:
        text = described(queue.description, f"the queue {queue.name}")
        if queue.aliases:
            text += f" You can also call it {' or '.join(map(code, queue.aliases))}."
        if queue.since:
            text += f" It needs Linux {queue.since} or later."
        yield from (f"### {queue.name}", paragraph(text))
        if queue.parameters:
            yield table(_HEADINGS, [_parameter(*each) for each in queue.parameters.items()])


def _parameter(key: str, kind: object) -> list[str]:
    assert isinstance(kind, Kind)
    meaning = described(kind.meaning, f"the queue's parameter {key}")
    return [code(key), kind.form, kind.default and code(kind.default), meaning]
