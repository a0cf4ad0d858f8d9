"""A number that an algorithm takes, and the sysctl that carries it to the kernel."""

from fractions import Fraction
from typing import Annotated

from pydantic import Field, model_validator

from labctl.spec import units
from labctl.spec.fields import Form
from labctl.spec.tuning import SysctlKey
from labctl.spec.validation import Model

# How far rounding to the sysctl's whole number may move a value.
_TOLERANCE = Fraction(1, 200)
_Number = Annotated[str, Form("number")]


class Parameter(Model):
    description: str = ""
    """What the parameter does."""
    sysctl: SysctlKey
    """The sysctl that carries the value to the kernel. It must exist in every network namespace, so
    that the hosts of the virtual lab can have different values."""
    default: _Number
    """The value to use if the flow gives none, such as `20`, `0.02` or `1/50`."""
    min: _Number
    """The lowest value that a flow may give."""
    max: _Number
    """The highest value that a flow may give."""
    scale: int = Field(1, ge=1)
    """A sysctl holds whole numbers, so labctl multiplies the value by this before it writes the
    sysctl."""

    @model_validator(mode="after")
    def _allows_its_default(self) -> "Parameter":
        self.setting(None)
        return self

    def setting(self, given: str | float | None) -> str:
        """What to write to the sysctl for a value, or for the default."""
        text = self.default if given is None else str(given)
        value = _number(text)
        if not _number(self.min) <= value <= _number(self.max):
            raise ValueError(f"{text} is out of range; write from {self.min} to {self.max}")
        scaled = value * self.scale
        if abs(round(scaled) - scaled) > _TOLERANCE * abs(scaled):
            raise ValueError(f"{text} is too fine; write a multiple of {Fraction(1, self.scale)}")
        return str(round(scaled))


def _number(text: str) -> Fraction:
    found = units.quantity(text)
    if found is None or found.kind not in ("bare", "percent"):
        raise ValueError(f"{text[:60]!r} is not understood; write a number, as in 20, 0.02 or 1/50")
    return found.value
