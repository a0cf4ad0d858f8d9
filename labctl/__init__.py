"""Run checked, repeatable network experiments.

Only the names in `__all__`, here and in `labctl.extend`, are public.
"""

import importlib
from typing import TYPE_CHECKING

from labctl.errors import InputError, LabctlError

if TYPE_CHECKING:
    from labctl.api import Capture, Results, analyze, load, run

__all__ = [
    "Capture",
    "InputError",
    "LabctlError",
    "Results",
    "__version__",
    "analyze",
    "load",
    "run",
]

__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    # On demand, so that the command line starts without pandas.
    if name in __all__:
        return getattr(importlib.import_module("labctl.api"), name)
    raise AttributeError(f"module 'labctl' has no attribute {name!r}")
