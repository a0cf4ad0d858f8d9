"""The one look of every figure, and its files."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from labctl.errors import InputError
from labctl.store.durable import write_file

# Okabe and Ito's palette, which readers with any colour blindness can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PINK, YELLOW, BLACK = "#56B4E9", "#CC79A7", "#F0E442", "#000000"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, SKY, PINK, BLACK, YELLOW)
FORMATS = (".png", ".svg", ".pdf")


@contextmanager
def styled() -> Iterator[None]:
    """Draw within this."""
    with matplotlib.rc_context(
        {
            "axes.grid": True,
            "axes.axisbelow": True,
            "axes.formatter.useoffset": False,
            "axes.prop_cycle": cycler(color=PALETTE),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlelocation": "left",
            "figure.figsize": (9, 4.5),
            "font.size": 10,
            "grid.color": "#E4E4E4",
            "legend.frameon": False,
            "pdf.fonttype": 42,
            "savefig.dpi": 130,
            "svg.hashsalt": "labctl",
            "text.parse_math": False,  # a user's $ is a dollar sign
        }
    ):
        yield


@contextmanager
def saving() -> Iterator[None]:
    """A letter that the font lacks shows as a box, which is warning enough."""
    with styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def require_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"cannot draw {path}; end its name with {', '.join(FORMATS)}")


def save(figure: Figure, path: Path) -> None:
    require_format(path)
    drawn = io.BytesIO()
    with saving():
        figure.savefig(drawn, format=path.suffix[1:].lower())
    write_file(path, drawn.getvalue())
