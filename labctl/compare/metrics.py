"""What is compared: a column of a run's trials or flows."""

import re
from dataclasses import dataclass

from labctl.errors import InputError
from labctl.measure.harm import HARM_COLUMNS

_KINDS = {"bps": "rate", "bytes": "size", "s": "time"}
_RATIOS = ("share", "fairness", "asymmetry", "stability", *HARM_COLUMNS)


def kind_of(column: str) -> str:
    """A column's name ends in its unit."""
    return _KINDS.get(column.rpartition("_")[2], "bare")


@dataclass(frozen=True)
class Compared:
    column: str = "goodput_bps"
    flow: int | None = None
    """None for the whole trial."""
    is_gain: bool = False

    @classmethod
    def parse(cls, text: str) -> "Compared":
        match = re.fullmatch(r"(\w+)(?::([0-9]{1,3}))?", text)
        if not match:
            raise InputError(f"--metric {text}: write a column, or COLUMN:FLOW, as in share:0")
        return cls(match[1], int(match[2]) if match[2] else None)

    @property
    def is_ratio(self) -> bool:
        """Ratios are subtracted: an asymmetry of 0.02 against 0.01 is not twice as much."""
        return self.is_gain or self.column in _RATIOS

    @property
    def caution(self) -> str:
        """To follow its name, where the name misleads."""
        return " (lower is steadier)" if self.column == "stability" else ""

    @property
    def usual_unit(self) -> str:
        return {"rate": "Mbit/s", "size": "GiB", "time": "ms"}.get(kind_of(self.column), "")
