"""Which tests of one log are repetitions of each other."""

from collections import Counter

from labctl.display.text import plural
from labctl.importing.logs.verdict import LoggedTest

Settings = dict[str, str]

_ALWAYS_SHOWN = ("protocol", "direction", "streams", "time")
_MEASURED = ("time", "offered", "side")
_TOLERANCES = {"time": 0.15, "offered": 0.03}


def labels(tests: list[LoggedTest]) -> list[str]:
    """A label a test, which repetitions share."""
    seen: dict[str, list[float]] = {name: [] for name in _TOLERANCES}
    own = [_settings(test, seen) for test in tests]
    valid = [each for each, test in zip(own, tests, strict=True) if test.status == "ok"]
    settled, neighbour = [], valid[0] if valid else None
    for each, test in zip(own, tests, strict=True):
        if test.status == "ok":
            neighbour = each
        # A test that broke shows few of its settings: it joins its neighbour unless they differ.
        joins = neighbour is not None and all(
            neighbour.get(name) == value for name, value in each.items() if name not in _MEASURED
        )
        settled.append(neighbour if neighbour is not None and joins else each)
    uses = Counter(pair for each in settled for pair in each.items())
    return [
        ", ".join(
            value if name in _ALWAYS_SHOWN else f"{name} {value}"
            for name, value in each.items()
            if (name in _ALWAYS_SHOWN or uses[name, value] < len(tests)) and value != "forward"
        )
        or "unknown"
        for each in settled
    ]


def _settings(test: LoggedTest, seen: dict[str, list[float]]) -> Settings:
    recording = test.recording
    settings = {"protocol": recording.protocol, "direction": test.direction}
    for direction in test.directions[:1]:
        figure, count = direction.figure, direction.streams
        settings["streams"] = f"{count} {plural('stream', count)}" if count else None
        if test.status == "ok":
            seconds = _like_an_earlier("time", figure.seconds, seen)
            settings["time"] = f"{round(seconds) if seconds >= 1 else round(seconds, 2)} s"
        settings["side"] = figure.side
        if recording.protocol == "udp" and "bitrate" not in recording.settings:
            arrived = max(1 - (direction.loss or 0), 1e-6) if figure.side == "receiver" else 1
            rate = direction.sent.rate_bps if direction.sent else figure.rate_bps / arrived
            settings["offered"] = f"{_like_an_earlier('offered', rate, seen) / 1e6:.4g} Mbit/s"
    settings |= {"from": recording.client, "algorithm": recording.algorithm}
    # Without a connection, the server is known only by the name that was typed.
    settings["to"] = recording.server if recording.client else None
    return {name: value for name, value in (settings | recording.settings).items() if value}


def _like_an_earlier(name: str, value: float, seen: dict[str, list[float]]) -> float:
    """What is measured never repeats exactly."""
    for earlier in seen[name]:
        if abs(value - earlier) <= _TOLERANCES[name] * earlier:
            return earlier
    seen[name].append(value)
    return value
