"""One line of doctor's report."""

from collections.abc import Iterable
from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "note", "FAULT"]
    subject: str
    text: str
    """For a note or a fault: what is so, a semicolon, and what to do."""

    @property
    def is_fault(self) -> bool:
        return self.level == "FAULT"

    def as_record(self) -> dict[str, str]:
        found, _, cure = (self.text, "", "") if self.level == "ok" else self.text.partition("; ")
        return {"level": self.level.lower(), "subject": self.subject, "found": found, "cure": cure}


def listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(names))
