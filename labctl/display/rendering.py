"""Figures as the bytes of their files. That is most of a report's time, so it uses every core."""

import io
import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import matplotlib
from matplotlib.figure import Figure
from matplotlib.text import Text

from labctl.display.style import saving

_MOST_SVG_BYTES = 400_000
_FEWEST_A_PROCESS = 3
"""A new process costs about as much as one figure."""
# Not a fork, which would inherit the run's lock and its threads' state.
_WORKER = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"

Files = dict[str, bytes]
"""By suffix: `svg`, `pdf`, and `png` where the SVG is too large for a page."""


def files_of(figures: Mapping[str, Figure]) -> dict[str, Files]:
    shares = _shares_of_others(figures)
    sent = {name for share in shares for name in share}
    with ThreadPoolExecutor(len(shares) or 1) as threads:
        answers = threads.map(_ask_worker, shares)
        files = {name: _files(figure) for name, figure in figures.items() if name not in sent}
        for answer in answers:
            files |= answer
    # What a worker failed at is drawn here, which shows the error if the figure is at fault.
    return {name: files.get(name) or _files(figure) for name, figure in figures.items()}


def serve() -> None:
    share = pickle.load(sys.stdin.buffer)
    files = {name: _files(pickle.loads(figure)) for name, figure in share.items()}
    pickle.dump(files, sys.stdout.buffer)


def displayable(figure: Figure) -> Figure:
    """Jupyter draws a Figure by itself only once pyplot has been imported."""
    vars(figure)["_repr_png_"] = partial(_rendered, figure, "png")
    return figure


def _shares_of_others(figures: Mapping[str, Figure]) -> list[dict[str, bytes]]:
    """The pickled figures for each process but this one."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    count = max(1, min(cores, len(figures) // _FEWEST_A_PROCESS))
    wanted = len(figures) // count * (count - 1)
    pickled: list[tuple[str, bytes]] = []
    for name in reversed(list(figures)):
        if len(pickled) < wanted:
            with suppress(AttributeError, pickle.PicklingError):  # a bar's label holds a lambda
                pickled.append((name, pickle.dumps(figures[name])))
    return [dict(pickled[first :: count - 1]) for first in range(min(count - 1, len(pickled)))]


def _ask_worker(share: dict[str, bytes]) -> dict[str, Files]:
    command = [sys.executable, "-c", _WORKER, *sys.path]
    try:
        done = subprocess.run(command, input=pickle.dumps(share), capture_output=True, check=True)
        files: dict[str, Files] = pickle.loads(done.stdout)
    except (OSError, subprocess.CalledProcessError, pickle.UnpicklingError):
        return {}
    return files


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
    with saving(), matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format=kind, metadata=undated)
    return file.getvalue()
