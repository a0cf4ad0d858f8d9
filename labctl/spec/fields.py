"""The kinds of value that models are made of. None lets text reach a shell as anything else."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, WithJsonSchema

from labctl.spec import units

TEXT_OR_NUMBER = WithJsonSchema({"type": ["string", "number"]})


@dataclass(frozen=True)
class Form:
    """What the reference calls a kind of value whose Python type would mislead."""

    text: str
    has_range: bool = False
    """Whether the text gives the bounds, because they are not declared beside it."""


@dataclass(frozen=True)
class TimeRange:
    low: str
    high: str

    def __call__(self, seconds: float) -> float:
        if not units.duration(self.low) <= seconds <= units.duration(self.high):
            raise ValueError(f"out of range; write a time from {self.low} to {self.high}")
        return seconds


def matching(pattern: str, wanted: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text[:60]!r} is not allowed; write {wanted}")
        return text

    return AfterValidator(check)


def within(low: str, high: str) -> AfterValidator:
    """Bounds on a time, written as a user would."""
    return AfterValidator(TimeRange(low, high))


def short_form(expand: Callable[[str], Any]) -> BeforeValidator:
    """Let a single value stand for a mapping or a list."""
    return BeforeValidator(
        lambda value: expand(value) if isinstance(value, str) else value,
    )


LOWER_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)

Duration = Annotated[float, PlainValidator(units.duration), TEXT_OR_NUMBER, Form("time")]
Delay = Annotated[
    float, PlainValidator(units.delay), within("0s", "10s"), TEXT_OR_NUMBER, Form("time")
]
Rate = Annotated[int, PlainValidator(units.rate), TEXT_OR_NUMBER, Form("rate")]
Size = Annotated[int | units.RelativeSize, PlainValidator(units.size), TEXT_OR_NUMBER, Form("size")]
Share = Annotated[float, PlainValidator(units.fraction), TEXT_OR_NUMBER, Form("share")]
Mtu = Annotated[int, Field(ge=576, le=65535)]
QueueLength = Annotated[int, Field(ge=1, le=32767)]
HostName = Annotated[
    str,
    matching(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}", "a host's name: letters, digits, '.', '_', '-'"),
]
Name = Annotated[
    str,
    LOWER_CASE,
    matching(r"[a-z0-9][a-z0-9_-]{0,30}", "a name of letters, digits, '_' and '-'"),
]
PathLabel = Annotated[
    str, matching(r"\w[\w.-]{0,62}", "a path's label: letters, digits, '.', '_', '-'")
]
