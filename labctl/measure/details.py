"""A trial's long tables: each transfer, the queue over time, and the distributions.

They are kept as compressed lines of CSV, since one trial may have 100,000 transfers.
"""

import csv
import io
import zlib
from collections.abc import Iterable, Iterator

from labctl.instruments.bottleneck import QueueSample
from labctl.measure.declared import details as declared
from labctl.measure.delays import Delays, is_counted, transfers_of
from labctl.measure.measurement import Measurement

COMPLETIONS, QUEUE, DISTRIBUTIONS = "completions", "queue", "distributions"
DETAIL_COLUMNS = {
    COMPLETIONS: tuple(declared.COMPLETIONS),
    QUEUE: ("trial", "path", "direction", *QueueSample._fields),
    DISTRIBUTIONS: tuple(declared.DISTRIBUTIONS),
}
_PERCENTILES = (0, 1, *range(2, 99, 2), 95, 99, 100)

Details = dict[str, bytes]
"""By table."""
_Line = tuple[object, ...]


def details_of(measured: Measurement, delays: dict[int | None, Delays]) -> Details:
    trial = measured.manifest.trial.number
    tables = {
        COMPLETIONS: _completions(measured),
        QUEUE: _queue(measured),
        DISTRIBUTIONS: _distributions(delays),
    }
    texts = {name: _as_csv((trial, *line) for line in lines) for name, lines in tables.items()}
    return {name: zlib.compress(text, 1) for name, text in texts.items() if text}


def csv_parts(table: str, trials: Iterable[Details]) -> Iterator[bytes]:
    """The heading, and then each trial's lines."""
    yield _as_csv([DETAIL_COLUMNS[table]])
    yield from (zlib.decompress(details[table]) for details in trials if table in details)


def _completions(measured: Measurement) -> Iterator[_Line]:
    setup = measured.manifest.trial.setup
    for figures in measured.flows:
        for each in transfers_of(figures):
            times = round(each.start_s, 9), each.completion_s and round(each.completion_s, 9)
            in_warmup = not is_counted(setup, figures, each)
            yield figures.flow.index, times[0], each.size_bytes, times[1], in_warmup


def _queue(measured: Measurement) -> Iterator[_Line]:
    for place, samples in measured.queues.items():
        link = measured.manifest.trial.setup.links[place]
        for sample in samples:
            yield link.label, "back" if link.is_back else "forward", *sample


def _distributions(delays: dict[int | None, Delays]) -> Iterator[_Line]:
    for flow, each in delays.items():
        for name, spread in (("rtt", each.rtts), ("completion", each.completions)):
            for percent in sorted(_PERCENTILES):
                if (value := spread.percentile(percent)) is not None:
                    yield flow, name, percent, f"{value:.6g}"


def _as_csv(lines: Iterable[_Line]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(lines)
    return text.getvalue().encode()
