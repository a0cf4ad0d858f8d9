"""The one look of every figure, at a page's width or at a column's, and its files."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from labctl.errors import InputError
from labctl.store.durable import write_file

# Okabe and Ito's palette, which readers with any colour blindness can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PINK, YELLOW, BLACK = "#56B4E9", "#CC79A7", "#F0E442", "#000000"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, SKY, PINK, BLACK, YELLOW)
FORMATS = (".png", ".svg", ".pdf")
WIDE_INCHES, NARROW_INCHES = 9.0, 3.3
"""A narrow figure fits one column of IEEE's or ACM's two, and a phone."""
_WIDE_POINTS, _NARROW_POINTS = 10, 8

_narrow = ContextVar("narrow", default=False)


def is_narrow() -> bool:
    """Whether the figure that is being drawn is."""
    return _narrow.get()


def letters(at_full_width: int) -> int:
    """How many letters fit where a wide figure has room for so many."""
    scale = NARROW_INCHES / WIDE_INCHES * _WIDE_POINTS / _NARROW_POINTS
    return round(at_full_width * scale) if is_narrow() else at_full_width


@contextmanager
def styled(narrow: bool | None = None) -> Iterator[None]:
    """Draw within this. By default it keeps the width of any `styled` around it."""
    token = _narrow.set(is_narrow() if narrow is None else narrow)
    settings: dict[Any, Any] = {
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlelocation": "left",
        "font.size": _NARROW_POINTS if is_narrow() else _WIDE_POINTS,
        "grid.color": "#E4E4E4",
        "legend.frameon": False,
        "savefig.dpi": 200 if is_narrow() else 130,
        "svg.hashsalt": "labctl",
        "text.parse_math": False,  # a user's $ is a dollar sign
    }
    if is_narrow():
        settings |= {"lines.linewidth": 1.1, "legend.columnspacing": 1, "legend.handlelength": 1.5}
    try:
        with matplotlib.rc_context(settings):
            yield
    finally:
        _narrow.reset(token)


class StyledFigure(Figure):
    """It keeps its look wherever it is saved or shown. Make it within `styled`."""

    is_narrow = False

    @classmethod
    def of_height(cls, inches: float) -> "StyledFigure":
        width = NARROW_INCHES if is_narrow() else WIDE_INCHES
        figure = cls(figsize=(width, inches), layout="constrained")
        figure.is_narrow = is_narrow()
        return figure

    def savefig(self, fname: Any, **options: Any) -> None:
        # Publishers refuse the Type 3 fonts that matplotlib writes by default. PdfPages embeds
        # its fonts later, by the settings of that time, and the two must agree.
        fonts: dict[Any, int] = {"pdf.fonttype": 42, "ps.fonttype": 42}
        with (
            styled(self.is_narrow),
            matplotlib.rc_context({} if isinstance(fname, PdfPages) else fonts),
            warnings.catch_warnings(),
        ):
            # A letter that the font lacks shows as a box, which is warning enough.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        """Jupyter draws a plain Figure only once pyplot has been imported."""
        drawn = io.BytesIO()
        self.savefig(drawn, format="png")
        return drawn.getvalue()


def require_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"cannot draw {path}; end its name with {', '.join(FORMATS)}")


def save(figure: Figure, path: Path) -> None:
    require_format(path)
    drawn = io.BytesIO()
    figure.savefig(drawn, format=path.suffix[1:].lower())
    write_file(path, drawn.getvalue())
