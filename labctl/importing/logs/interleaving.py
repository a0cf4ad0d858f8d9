"""Programs that wrote to one log at once: told apart by their lines' prefixes, or refused."""

import re
from collections import defaultdict

from labctl.errors import InputError
from labctl.importing.logs.recording import LoggedReading
from labctl.importing.logs.text_rows import CONNECTION, ROW

_CLOCK = re.compile(r"\d\d:\d\d|^\[?\d{10,19}(?:\.\d+)?[]:]?$")
_OPENING = re.compile(r"Connecting to host|Accepted connection|Client connecting|Server listening")


class InterleavedError(InputError):
    def __init__(self, line: str) -> None:
        super().__init__(
            f"has the lines of tests that ran at once, with nothing to tell them apart, as at "
            f"{line[:100]!r}; give each client and server a file of its own, or a title (iperf3 -T)"
        )


def overlaps(row: LoggedReading, last: LoggedReading) -> bool:
    """No one stream has two such intervals, although iperf3 can print its last one twice."""
    repeated = (row.start_s, row.size_bytes) == (last.start_s, last.size_bytes)
    return row.start_s < last.end_s and not repeated


def by_writer(lines: list[str]) -> dict[str, list[str]]:
    """The lines under their prefixes, such as titles or hosts; all under "" if they took turns."""
    known = {
        prefix
        for line in lines
        if "onnect" in line or "listening" in line  # far quicker than the patterns
        for pattern in (CONNECTION, _OPENING)
        if (prefix := _prefix(_bare(line), pattern)) is not None
    }
    if len(known) < 2:
        return {"": lines}
    lengths = sorted({len(prefix) for prefix in known}, reverse=True)
    writers: dict[str, list[str]] = defaultdict(list)
    speaking, spoken, interleaved = None, set(), False
    for line in lines:
        bare = _bare(line)
        writer = next((bare[:length] for length in lengths if bare[:length] in known), "")
        writers[writer].append(line)
        row_prefix = _prefix(bare, ROW)
        if row_prefix not in (None, writer):  # the prefixes count something, and name nobody
            return {"": lines}
        if row_prefix is not None or CONNECTION.search(bare) or "iperf Done" in bare:
            interleaved |= writer != speaking and writer in spoken
        elif not _OPENING.search(bare):
            continue
        speaking = writer
        spoken.add(writer)
    return dict(sorted(writers.items())) if interleaved else {"": lines}


def _bare(line: str) -> str:
    return " ".join(word for word in line.split() if not _CLOCK.search(word))


def _prefix(line: str, pattern: re.Pattern[str]) -> str | None:
    return line[: found.start()] if (found := pattern.search(line)) else None
