"""One trial, as a notebook looks at it."""

from functools import cached_property

import pandas as pd
from matplotlib.figure import Figure

from labctl.capture.api import Capture
from labctl.capture.stored import trial_captures
from labctl.display.rendering import displayable
from labctl.errors import InputError
from labctl.measure import details
from labctl.report import cell_captures
from labctl.report.charts import flows, queue
from labctl.report.charts.canvas import Chart
from labctl.report.wording import at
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

    def plot(self, kind: str = "series", sender: str | None = None) -> Figure:
        """The flows' `series`, the `queue`, or a plot of a sender's capture."""
        subject = (self._study, self._cell, self._trial)
        if kind == "series":
            return flows.one_trial(*subject).figure()
        if kind == "queue":
            if not queue.has_queue(self._trial):
                raise InputError(f"trial {self._trial.number} has no samples of a queue")
            return Chart(
                "queue", "", lambda: queue.draw(self._study, {self._cell: self._trial})
            ).figure()
        if not self.captures:
            raise InputError(f"trial {self._trial.number} has no capture; run with 'capture: all'")
        sender = sender or next(iter(self.captures))
        if sender not in self.captures:
            raise InputError(f"{sender!r} has no capture; choose {', '.join(self.captures)}")
        return displayable(cell_captures.draw(*subject, sender, self.captures[sender], kind))

    def __repr__(self) -> str:
        where = at(self._cell, list(self._study.axes))
        return f"<Trial {self._trial.number} ({self._trial.row['status']}){where}>"
