"""Ask a person to press the button."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from labctl.errors import LabctlError


@dataclass(frozen=True)
class ManualPower:
    host: str
    say: Callable[[str], None]

    def reset(self) -> str:
        if sys.stdin.isatty():
            self.say(f"Reset {self.host} by hand, then press Enter.")
            if sys.stdin.readline():
                return "reset by hand"
        raise LabctlError("nobody is at the terminal; reset it by hand, or give it a labctl_bmc")
