"""Run checked, repeatable network experiments. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from labctl.errors import InputError, LabctlError

if TYPE_CHECKING:
    from labctl.capture.api import Capture, analyze
    from labctl.report.results import Results, load

__all__ = ["Capture", "InputError", "LabctlError", "Results", "__version__", "analyze", "load"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    # On demand, so that the command line starts without pandas.
    if name in ("Results", "load"):
        from labctl.report import results

        return getattr(results, name)
    if name in ("Capture", "analyze"):
        from labctl.capture import api

        return getattr(api, name)
    raise AttributeError(f"module 'labctl' has no attribute {name!r}")
