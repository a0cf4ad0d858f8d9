"""Figures as the bytes of their files. That is most of a report's time, so it uses every core."""

import io
import math
import signal
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple, TypeVar

import loky
import matplotlib
from matplotlib.figure import Figure
from matplotlib.text import Text

_MOST_SVG_BYTES = 400_000
_FEWEST_A_PROCESS = 3
"""A new process costs about as much as one figure."""
_IDLE_S = 3
"""After which a process ends by itself, in case labctl was killed."""

Key = TypeVar("Key")
Files = dict[str, bytes]
"""By suffix: `svg`, `pdf`, and `png` where the SVG is too large for a page."""


class BothWidths(NamedTuple):
    wide: Files
    narrow: Files

    @property
    def exports(self) -> dict[str, bytes]:
        """By the ending of the file's name."""
        wide, narrow = self
        return {".svg": wide["svg"], ".pdf": wide["pdf"], "-narrow.pdf": narrow["pdf"]}


def both_widths(drawings: Mapping[str, Callable[[bool], Figure]]) -> dict[str, BothWidths]:
    """Each drawing is told whether to be narrow."""
    widths = (False, True)
    files = files_of({(name, n): draw(n) for name, draw in drawings.items() for n in widths})
    return {name: BothWidths(*(files[name, n] for n in widths)) for name in drawings}


def files_of(figures: Mapping[Key, Figure]) -> dict[Key, Files]:
    processes = min(loky.cpu_count(), len(figures) // _FEWEST_A_PROCESS)
    if processes < 2:
        return {name: _files(figure) for name, figure in figures.items()}
    own = list(figures)[: math.ceil(len(figures) / processes)]
    with _drawn_elsewhere(
        {n: f for n, f in figures.items() if n not in own}, processes - 1
    ) as theirs:
        files = {name: _files(figures[name]) for name in own}
    files |= {name: each.result() for name, each in theirs.items() if not each.exception()}
    # What another process failed at is drawn here, which shows the error if the figure is at fault.
    return {name: files.get(name) or _files(figure) for name, figure in figures.items()}


@contextmanager
def _drawn_elsewhere(
    figures: Mapping[Key, Figure], processes: int
) -> Iterator[dict[Key, Future[Files]]]:
    """Unlike the standard library's pool, loky's neither forks nor runs the user's script anew."""
    futures = {}
    with ExitStack() as stack:
        with suppress(OSError):  # no room for its semaphores, or for a process
            deaf_to_ctrl_c = {
                "initializer": signal.signal,
                "initargs": (signal.SIGINT, signal.SIG_IGN),
            }
            pool = loky.ProcessPoolExecutor(processes, timeout=_IDLE_S, **deaf_to_ctrl_c)
            stack.enter_context(pool)
            futures = {name: pool.submit(_files, figure) for name, figure in figures.items()}
        yield futures


def _files(figure: Figure) -> Files:
    files = {"svg": _rendered(figure, "svg")}
    figure.set_layout_engine(None)  # laying it out once is enough, and is half the cost
    _avoid_ligatures(figure)
    files["pdf"] = _rendered(figure, "pdf")
    if len(files["svg"]) > _MOST_SVG_BYTES:
        files["png"] = _rendered(figure, "png")
    return files


def _avoid_ligatures(figure: Figure) -> None:
    """From matplotlib 3.11, the 'fl' of 'flow' makes a PDF embed its font a second time."""
    for text in figure.findobj(Text):
        if hasattr(text, "set_fontfeatures"):
            text.set_fontfeatures(["-liga"])


def _rendered(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    # An SVG's text stays text, so that the reader's own fonts supply any script.
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format=kind, metadata=undated)
    return file.getvalue()
