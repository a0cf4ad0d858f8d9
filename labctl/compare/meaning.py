"""When two spellings are one value, and which cells a description stands for."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from labctl.errors import InputError
from labctl.spec import units
from labctl.spec.document import Origin, parse
from labctl.spec.recipe import shipped_recipes
from labctl.spec.validation import suggest


def meaning(value: Any) -> Hashable:
    """Equal for 30ms and 0.03s, Reno and reno, hstcp and highspeed, and mappings of such."""
    if isinstance(value, Mapping):
        if value.keys() == {"name"}:
            return meaning(value["name"])
        return frozenset((key, meaning(each)) for key, each in value.items())
    if isinstance(value, list):
        return tuple(map(meaning, value))
    return _of_text(str(value))


def span(value: Any) -> tuple[Fraction, Fraction] | None:
    """The ends of {from: 2M, to: 16M}; None for anything else."""
    if isinstance(value, Mapping) and value.keys() == {"from", "to"}:
        low, high = meaning(value["from"]), meaning(value["to"])
        if isinstance(low, Fraction) and isinstance(high, Fraction):
            return low, high
    return None


def spelling(value: Any) -> str:
    if span(value):
        return f"{value['from']} to {value['to']}"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {spelling(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(spelling, value)) + "]"
    return str(value)


@dataclass(frozen=True)
class Only:
    """The cells that `--only AXIS=VALUE` keeps. Values of one axis are alternatives."""

    pairs: tuple[tuple[str, str], ...] = ()

    @classmethod
    def parse(cls, assignments: Iterable[str]) -> "Only":
        pairs = []
        for assignment in assignments:
            axis, _, value = (part.strip() for part in assignment.partition("="))
            if not (axis and value):
                raise InputError(f"--only {assignment}: write AXIS=VALUE, as in rtt=30ms")
            pairs.append((axis, value))
        return cls(tuple(pairs))

    def keeps(self, at: Mapping[str, Any]) -> bool:
        met = {axis for axis, value in self.pairs if _is_at(at, axis, value)}
        return all(axis in met or axis not in at for axis, _ in self.pairs)

    def require_among(self, cells: Sequence[Mapping[str, Any]]) -> None:
        for axis, value in self.pairs:
            if not any(_is_at(at, axis, value) for at in cells):
                labels = {spelling(at[axis]) for at in cells if axis in at}
                axes = {name for at in cells for name in at}
                cure = suggest(value, labels) if labels else suggest(axis, axes)
                raise InputError(f"--only {axis}={value} matches no cell; {cure}")


def _is_at(at: Mapping[str, Any], axis: str, value: str) -> bool:
    return axis in at and meaning(value) in (meaning(at[axis]), meaning(spelling(at[axis])))


@lru_cache(maxsize=4096)
def _of_text(text: str) -> Hashable:
    if text.startswith(("{", "[")):
        with suppress(InputError):
            return meaning(parse(text, Origin("a label")))
    if found := units.quantity(text):
        return (found.kind, found.value) if found.kind in ("bdp", "packets") else found.value
    words = " ".join(text.casefold().split())
    return _kernel_names().get(words, words)


@cache
def _kernel_names() -> dict[str, str]:
    return {recipe.name: recipe.algorithm for recipe in shipped_recipes() if recipe.algorithm}
