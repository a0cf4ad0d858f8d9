"""Some of a run's settings as a person would name them: 'at 30ms RTT and with 8 streams'."""

from collections.abc import Sequence

from labctl.report.wording import listed, span
from labctl.results.study import StudiedCell, Study

_MOST_LISTED = 3
_PHRASES = {
    "rtt": "at {} RTT",
    "loss": "at {} loss",
    "rate": "at {}",
    "streams": "with {} streams",
    "buffer": "with a buffer of {}",
    "window": "with a window of {}",
}
"""By the axis's name. Any other is 'with NAME VALUE'."""


def where(study: Study, chosen: Sequence[StudiedCell], axes: Sequence[str]) -> str:
    """Which settings of these axes the chosen cells have; empty if there is only one."""
    ours, every = study.groups(axes, chosen), study.groups(axes)
    if len(ours) == len(every):
        return "in every setting" if len(every) > 1 else ""
    used = {axis: study.labels(axis, chosen) for axis in axes}
    limits = {axis: labels for axis, labels in used.items() if labels != study.labels(axis)}
    within = [c for c, *_ in every.values() if all(c.labels[a] in limits[a] for a in limits)]
    phrases = [_phrase(study, axis, labels) for axis, labels in limits.items()]
    phrases.sort(key=lambda phrase: phrase.startswith("with "))
    place = listed(phrases) if phrases else ""
    if len(within) == len(ours):
        return place
    if len(ours) == 2:
        return ", and ".join(where(study, cells, axes) for cells in ours.values())
    return f"in {len(ours)} of the {len(within)} settings {place}".rstrip()


def _phrase(study: Study, axis: str, labels: list[str]) -> str:
    numbers = study.numbers(axis)
    if not numbers:
        return f"with {axis} {listed(labels, 'or')}"
    order = sorted(study.labels(axis), key=numbers.__getitem__)
    labels = [label for label in order if label in labels]
    is_run = order.index(labels[-1]) - order.index(labels[0]) == len(labels) - 1
    values = span(labels) if is_run and len(labels) > _MOST_LISTED else listed(labels, "or")
    if axis in ("rtt", "loss") and [numbers[label] for label in labels] == [0]:
        return "without added delay" if axis == "rtt" else "without added loss"
    if axis == "streams" and labels == ["1"]:
        return "with 1 stream"
    return _PHRASES[axis].format(values) if axis in _PHRASES else f"with {axis} {values}"
