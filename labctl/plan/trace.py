"""A rate that follows a trace: as much of it as a trial plays, which its manifest keeps."""

import base64
import math
import zlib
from functools import lru_cache
from typing import TYPE_CHECKING

from pydantic import Field

from labctl.spec.data_files import DataFile
from labctl.spec.experiment import Cell
from labctl.spec.path import TracedRate
from labctl.spec.validation import Model

# NumPy is imported where it is used: most plans have no trace.
if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

STEP_S = 0.001
MAX_PEAK_BPS, MAX_DURATION_S = 2 * 10**9, 2 * 3600
_LEAST_MEAN_BPS = 1000
_STEPS_AFTER_THE_END = 2000
_STORED_AS = "<u4"


class Trace(Model):
    file: str
    sha256: str
    mean_bps: int
    """Over the trial."""
    peak_bps: int
    """Of its fastest step."""
    steps: str = Field(repr=False)
    """The wire bytes of each millisecond: 32 bits each, little-endian, in zlib and then base64."""

    def bits_between(self, start_s: float, end_s: float) -> int:
        """In all the steps that this time touches."""
        carried = _carried(self.steps)
        first, last = math.floor(start_s / STEP_S + 1e-6), math.ceil(end_s / STEP_S - 1e-6)
        before, after = (carried[min(max(step, 0), len(carried) - 1)] for step in (first, last))
        return int(after - before) * 8


def trace_of(cell: Cell) -> Trace | None:
    rate, origin = cell.settings.path.rate, cell.origin("path", "rate", "trace")
    if not isinstance(rate, TracedRate):
        return None
    if cell.settings.duration > MAX_DURATION_S:
        raise cell.origin("duration").error("a trace plays for 2h at most; shorten the trial")
    try:
        return _played(cell.files.named(rate.trace, origin), cell.settings.duration)
    except ValueError as error:
        raise origin.error(str(error)) from None


@lru_cache(maxsize=16)
def _played(file: DataFile, duration_s: float) -> Trace:
    from labctl.spec.trace_file import bytes_by_millisecond

    within = math.ceil(duration_s / STEP_S - 1e-6)
    steps = bytes_by_millisecond(file, within + _STEPS_AFTER_THE_END)
    peak_bps = int(steps.max()) * round(8 / STEP_S)
    if peak_bps > MAX_PEAK_BPS:
        raise ValueError(
            f"it has {peak_bps / 1e9:.3g} Gbit/s at {steps.argmax() * STEP_S:g} s, above the "
            f"limit of {MAX_PEAK_BPS / 1e9:g}; check its units, or change the rate with 'events'"
        )
    mean_bps = round(steps[:within].mean() * 8 / STEP_S)
    if mean_bps < _LEAST_MEAN_BPS:
        raise ValueError(
            f"it carries next to nothing in the trial's {duration_s:g} s; check its units, and "
            "count its times from 0"
        )
    packed = base64.b64encode(zlib.compress(steps.astype(_STORED_AS).tobytes())).decode()
    return Trace(
        file=file.name, sha256=file.sha256, mean_bps=mean_bps, peak_bps=peak_bps, steps=packed
    )


@lru_cache(maxsize=4)
def _carried(steps: str) -> "NDArray[np.int64]":
    """By the start of each step."""
    import numpy as np

    each = np.frombuffer(zlib.decompress(base64.b64decode(steps)), _STORED_AS)
    return np.append(0, np.cumsum(each, dtype=np.int64))
