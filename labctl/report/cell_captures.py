"""What a run's captures add to its report: outstanding data, and the response to loss."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from statistics import median

from matplotlib.figure import Figure

from labctl.capture import plots as capture_plots
from labctl.capture.data import CaptureData
from labctl.capture.reader import Figures
from labctl.capture.stored import capturing_hosts, host_capture, rule_of, trial_summaries
from labctl.capture.trust import warnings_without_small_flows
from labctl.display.sheet import Amount, Entry, Sheet
from labctl.errors import InputError
from labctl.measure.columns import RUN
from labctl.report.charts.canvas import Chart, fitted, spread
from labctl.report.tables.goodput_sheets import labels
from labctl.report.wording import at
from labctl.results.study import Observation, StudiedCell, Study

_MOST_PLOTS, _LEAST_TRAFFIC_BYTES = 6, 10_000
_RESPONSES = {
    "decrease": ("Decrease (share)", 3),
    "expected_decrease": ("Expected decrease", 3),
    "growth_segments": ("Growth (segments / RTT)", 2),
    "expected_growth_segments": ("Expected growth", 2),
}


class CellCaptures:
    """Those of each cell's first valid trial that has any."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._rows: list[list[Entry]] = []
        self._readable: dict[StudiedCell, tuple[Observation, str]] = {}
        self._lost: list[str] = []
        for cell in study.cells:
            captured = (t for t in cell.valid if not math.isnan(t.value("capture_drops")))
            if trial := next(captured, None):
                self._add(cell, trial)

    def _add(self, cell: StudiedCell, trial: Observation) -> None:
        summaries = trial_summaries(trial.folder)
        self._lost += (
            f"{trial.folder.host(host).relative_to(trial.folder.path.parent.parent)}/derived"
            for host in capturing_hosts(trial.folder)
            if host not in summaries
        )
        flows = cell.manifest.trial.setup.flows if cell.manifest else []
        algorithms = {flow.port: str(rule_of(flow)) for flow in flows}
        for sender, summary in summaries.items():
            self._readable.setdefault(cell, (trial, sender))
            start = [*labels(cell, self._study.varying), sender]
            self._rows += ([*start, *row] for row in _responses(summary, algorithms))

    def sheet(self) -> Sheet | None:
        header = [*self._study.varying, "Sender", "Algorithm used", "Loss episodes", "Timeouts"]
        header += ["Needless resends"]
        header += [*(name for name, _ in _RESPONSES.values()), "Warnings"]
        note = (
            "From one trial a cell: medians over each stream's fast recoveries, then over the "
            "streams. Expected values follow from the algorithm's rule at the same windows. "
            "A resend is needless if a DSACK shows that its data had arrived."
        )
        title = "Response to loss, measured and expected"
        sheet = Sheet("response", title, self._study.testbed, header, self._rows, note)
        return sheet if self._rows else None

    def charts(self) -> Iterator[Chart]:
        for cell in self._plotted():
            trial, sender = self._readable[cell]
            if not (capture := host_capture(trial.folder, sender)):
                continue
            drawing = partial(draw, self._study, cell, trial, sender, capture)
            try:
                drawing()
            except InputError:  # it holds no acknowledged data
                continue
            caption = f"Sent and not yet acknowledged, at {sender} in trial {trial.number}."
            warnings = warnings_without_small_flows(capture.summary, _LEAST_TRAFFIC_BYTES)
            caption = " ".join([caption, *warnings])
            run = f"{cell.labels[RUN]}-" if len(self._study.runs) > 1 else ""
            yield Chart(f"outstanding-{run}{trial.number}", caption, drawing)

    def remarks(self) -> list[str]:
        found = []
        if self._lost:
            found.append(
                "Captures that are missing or unreadable, and whose analysis is too: "
                f"{len(self._lost)}. The first is {self._lost[0]}."
            )
        if (shown := len(self._plotted())) < len(self._readable):
            found.append(
                f"Plotted: {shown} of {len(self._readable)} cells. In the notebook, "
                'results.trial(N).plot("outstanding") draws any other.'
            )
        return found

    def _plotted(self) -> list[StudiedCell]:
        """Where there are too many, those with the fewest streams, which read best."""
        streams = {c: sum(flow["streams"] for flow in c.own_flows) for c in self._readable}
        if len(streams) <= _MOST_PLOTS:
            return list(streams)
        fewest = min(streams.values())
        return spread([cell for cell in streams if streams[cell] == fewest], _MOST_PLOTS)


def draw(
    study: Study,
    cell: StudiedCell,
    trial: Observation,
    sender: str,
    capture: CaptureData,
    kind: str = "outstanding",
) -> Figure:
    title = fitted(f"{sender}, trial {trial.number}{at(cell, study.varying)}", 66, 2)
    return capture_plots.draw(capture, kind, f"{title}. Testbed: {study.testbed}")


def _responses(summary: Figures, algorithms: dict[int, str]) -> Iterator[list[Entry]]:
    """`algorithms` go by destination port."""
    by_algorithm = defaultdict(list)
    for flow in summary["flows"]:
        # Neither the receiver's few bytes nor a control connection is the traffic.
        if flow["unique_bytes"] > _LEAST_TRAFFIC_BYTES:
            by_algorithm[algorithms.get(flow["dport"], "")].append(flow)
    for algorithm, flows in by_algorithm.items():
        row: list[Entry] = [algorithm]
        row += [Amount(sum(f[key] or 0 for f in flows)) for key in ("loss_episodes", "timeouts")]
        needless = [flow["needless_retransmissions"] for flow in flows]
        row.append(Amount(math.nan if None in needless else sum(needless)))
        for key, (_, decimals) in _RESPONSES.items():
            known = [flow[key] for flow in flows if flow[key] is not None]
            row.append(Amount(median(known) if known else math.nan, decimals))
        doubts = [name for flow in flows for name in flow["warnings"]]
        doubts += [name.replace("_", " ") for name, n in summary["file"].items() if n]
        yield [*row, ", ".join(dict.fromkeys(doubts))]
