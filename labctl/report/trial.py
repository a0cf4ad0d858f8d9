"""One trial, as a notebook looks at it."""

from functools import cached_property, partial

import pandas as pd
from matplotlib.figure import Figure

from labctl.capture.api import Capture
from labctl.capture.plots import KINDS
from labctl.capture.stored import trial_captures
from labctl.errors import InputError
from labctl.measure import details
from labctl.report import cell_captures
from labctl.report.charts import flows, queue
from labctl.report.charts.canvas import Chart
from labctl.report.wording import at
from labctl.results.measures import Measure
from labctl.results.study import Observation, StudiedCell, Study


class Trial:
    def __init__(self, study: Study, cell: StudiedCell, trial: Observation) -> None:
        self._study, self._cell, self._trial = study, cell, trial
        self.path = trial.folder.path
        self.flows = pd.DataFrame(trial.flows)
        self.intervals = trial.run.interval_table([trial.number])
        self.completions = trial.run.detail_table(details.COMPLETIONS, [trial.number])
        self.queue = trial.run.detail_table(details.QUEUE, [trial.number])

    @cached_property
    def captures(self) -> dict[str, Capture]:
        """By sender."""
        return {host: Capture.of(data) for host, data in trial_captures(self._trial.folder).items()}

    def plot(
        self, kind: str = "series", sender: str | None = None, *, narrow: bool = False
    ) -> Figure:
        """All the flows' `series`, or one such as `cwnd`; the `queue`; or a plot of a capture.

        `rtt` is of the sender's capture if there is one, and else the kernel's smoothed RTT.
        """
        series = flows.series_of(self._trial)
        by_column = {measure.column: name for name, measure in flows.SERIES.items()}
        if kind == "series":
            chart = self._series(list(series.values()) or [flows.SERIES["goodput"]])
        elif kind == "queue":
            chart = self._queue()
        elif kind in KINDS and (kind not in series or sender or self.captures):
            chart = self._capture(kind, sender)
        elif (name := by_column.get(kind, kind)) in series:
            chart = self._series([series[name]])
        else:
            kinds = ["series", *series, *(KINDS if self.captures else [])]
            if queue.has_queue(self._trial):
                kinds.append("queue")
            choices = ", ".join(dict.fromkeys(kinds))
            raise InputError(f"trial {self._trial.number} has no plot {kind!r}; choose {choices}")
        return chart.figure(narrow)

    def _series(self, shown: list[Measure]) -> Chart:
        return flows.one_trial(self._study, self._cell, self._trial, shown)

    def _queue(self) -> Chart:
        if not queue.has_queue(self._trial):
            raise InputError(f"trial {self._trial.number} has no samples of a queue")
        return Chart("queue", "", partial(queue.draw, self._study, {self._cell: self._trial}))

    def _capture(self, kind: str, sender: str | None) -> Chart:
        if not self.captures:
            raise InputError(f"trial {self._trial.number} has no capture; run with 'capture: all'")
        sender = sender or next(iter(self.captures))
        if sender not in self.captures:
            raise InputError(f"{sender!r} has no capture; choose {', '.join(self.captures)}")
        subject = (self._study, self._cell, self._trial, sender, self.captures[sender])
        return Chart(kind, "", partial(cell_captures.draw, *subject, kind))

    def __repr__(self) -> str:
        where = at(self._cell, list(self._study.axes))
        return f"<Trial {self._trial.number} ({self._trial.row['status']}){where}>"
