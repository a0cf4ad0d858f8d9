"""What a trial's bottlenecks held, dropped and marked."""

from statistics import fmean

from labctl.measure.measurement import Measurement
from labctl.store.csv_table import Row


def queue_columns(measured: Measurement) -> Row:
    """Blank where no queue can be seen, which is not the same as none dropped."""
    setup, totals = measured.manifest.trial.setup, measured.queue_totals.values()
    start_s = min(flow.start_s for flow in setup.flows) + setup.warmup_s
    end_s = max(figures.end_s for figures in measured.flows)
    lengths = [
        [sample.queued_packets for sample in samples if start_s <= sample.time_s <= end_s]
        for samples in measured.queues.values()
    ]
    is_seen = bool(lengths) and all(lengths)
    return {
        "queue_drops": sum(each.dropped_packets for each in totals) if totals else None,
        "queue_marks": sum(each.marked_packets for each in totals) if totals else None,
        "queue_mean_packets": round(max(map(fmean, lengths)), 3) if is_seen else None,
        "queue_max_packets": max(map(max, lengths)) if is_seen else None,
    }
