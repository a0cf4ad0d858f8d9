"""The kinds of value that queues' parameters take, and how tc is given each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from labctl.plan.trial import Link
from labctl.spec import units
from labctl.spec.validation import suggest


@dataclass(frozen=True)
class Kind:
    """Called with what is written, it gives the value or raises ValueError."""

    read: Callable[[str], Any]
    words: Callable[[str, Any], str]
    """For tc, from the parameter's name and value."""
    form: str
    """How a value is written, for the reference. So are the next two."""
    meaning: str = ""
    default: str = ""

    def __call__(self, text: str) -> Any:
        return self.read(text)

    def described(self, meaning: str, default: str = "") -> "Kind":
        return replace(self, meaning=meaning, default=default)


def words_for(link: Link, parameters: Mapping[str, Kind], **defaults: Any) -> str:
    values = defaults | link.queue_parameters
    return " ".join(filter(None, (parameters[key].words(key, values[key]) for key in values)))


def _time(text: str) -> float:
    if not 1e-6 <= (seconds := units.delay(text)) <= 10:
        raise ValueError("out of range; write a time from 1us to 10s")
    return seconds


def _truth(text: str) -> bool:
    try:
        return TypeAdapter(bool).validate_python(text)
    except ValidationError:
        raise ValueError(f"expected true or false, not {text[:60]!r}") from None


def _chance(text: str) -> float:
    found = units.quantity(text)
    is_certain = found and found.kind == "percent" and found.value == 1
    share = 1.0 if is_certain else units.fraction(text)
    if not share:
        raise ValueError("write a share above 0, such as 2%")
    return share


def count(least: int, most: int) -> Kind:
    def read(text: str) -> int:
        if not (text.isdecimal() and len(text) < 10 and least <= int(text) <= most):
            raise ValueError(f"expected a whole number from {least} to {most}, not {text[:60]!r}")
        return int(text)

    return Kind(read, lambda key, value: f"{key} {value}", f"whole number, {least} to {most}")


def one_of(*choices: str) -> Kind:
    def read(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"{text[:60]!r} is not allowed; {suggest(text, choices)}")
        return text.lower()

    return Kind(read, lambda key, value: str(value), ", ".join(f"`{each}`" for each in choices))


def flag(on: str, off: str = "") -> Kind:
    return Kind(_truth, lambda key, value: on if value else off, "`true` or `false`")


TIME = Kind(_time, lambda key, seconds: f"{key} {round(seconds * 1e6)}us", "time, 1us to 10s")
SIZE = Kind(units.size, lambda key, size: f"{key} {size}", "size")
CHANCE = Kind(_chance, lambda key, share: f"{key} {share:.6f}", "share")
ECN = flag("ecn", "noecn")
