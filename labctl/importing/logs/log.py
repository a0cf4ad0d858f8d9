"""A log file's tests, in whichever formats it mixes."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from labctl.errors import InputError
from labctl.importing.logs import (
    interleaving,
    iperf2_csv,
    iperf2_text,
    iperf3_json,
    iperf3_text,
    json_documents,
)
from labctl.importing.logs.recording import SIMULTANEOUS, Recording, Side
from labctl.importing.logs.text_rows import COMMAND, is_damaged_row, parse_row
from labctl.importing.logs.verdict import LoggedTest, judge
from labctl.spec.document import read_at_most

MAX_BYTES = 64 * 2**20
_LONGEST_LINE = 1000

# Colours, and the byte-order marks of files that were joined.
_UNSEEN = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]|\ufeff")
_IPERF_WORD = re.compile(r"s/sec|iperf|onnect|_per_second|\d,\d{4}")
_DIALECT = re.compile(
    r"(?P<iperf2>Client connecting to|listening on (?:TCP|UDP)|connected with|connect failed)"
    r"|(?P<iperf3>Connecting to host|Accepted connection|listening on \d|\d connected to "
    r"|iperf3(?:\.exe)? ?: |/sec .{0,60}(?:sender|receiver)|Transfer Bitrate|iperf Done|- - - - -)"
)


def read_log(path: Path) -> bytes:
    too_large = f"{path} is over {MAX_BYTES // 2**20} MiB; split it between two tests"
    return read_at_most(path, MAX_BYTES, too_large)


def parse_log(content: bytes, side: Side | None = None) -> list[LoggedTest]:
    """`side` is who measured, for the tests that do not show it.

    A log that cannot be taken apart raises InputError, in words that follow the file's name.
    """
    text = _text(content)
    pieces = list(json_documents.split(text))
    # With --json, some versions print an error in the document and again beside it.
    said = {
        str(piece.get("data" if piece.get("event") == "error" else "error")).removeprefix(
            "error - "
        )
        for piece in pieces
        if isinstance(piece, dict)
    }
    found: list[Recording] = []
    documents: list[json_documents.Document] = []
    for piece in pieces:
        if isinstance(piece, dict):
            documents.append(piece)
        elif not piece.strip():
            continue
        elif printed := [
            recording
            for recording in _from_text(piece, side)
            if recording.readings or (recording.error or "").removeprefix("error - ") not in said
        ]:
            found += iperf3_json.read(documents) + printed
            documents = []
    return [judge(recording) for recording in found + iperf3_json.read(documents)]


def why_no_tests(content: bytes) -> str:
    if not (text := _text(content)).strip():
        return "is empty"
    for dialect, line in _by_dialect(_lines(text)):
        if iperf2_csv.is_damaged(line) if dialect == "csv" else is_damaged_row(line):
            return f"has rows that are not as iperf writes them, such as {line!r}; use its own file"
    return (
        "holds no iperf test; labctl reads the uncompressed text or CSV of iperf 1.7 and 2, "
        "and the text or JSON of iperf3"
    )


def _text(content: bytes) -> str:
    text = content.decode(json.detect_encoding(content), errors="replace")
    if b"\0" in content:
        # Without its zeros, iperf's output is ASCII in any encoding. None of it may go unread.
        every_part = content.replace(b"\0", b"").decode("ascii", errors="replace")
        if len(_IPERF_WORD.findall(every_part)) > len(_IPERF_WORD.findall(text)):
            raise InputError(
                "has mixed encodings, such as UTF-8 and UTF-16, as when PowerShell's >> adds to "
                "another program's file; save each part as a file of its own"
            )
    return _UNSEEN.sub("", text)


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if 0 < len(line) <= _LONGEST_LINE]


def _from_text(text: str, side: Side | None) -> Iterator[Recording]:
    writers = interleaving.by_writer(_lines(text))
    for prefix, lines in writers.items():
        for recording in _from_lines(lines, side):
            if len(writers) > 1:
                recording.settings["title"] = prefix.strip(" :|")
                recording.notes.append(SIMULTANEOUS)
            yield recording


def _from_lines(written: list[str], side: Side | None) -> Iterator[Recording]:
    runs = [
        (dialect, [line for _, line in run])
        for dialect, run in groupby(_by_dialect(written), key=lambda pair: pair[0])
    ]
    has_csv = any(dialect == "csv" for dialect, _ in runs)
    for dialect, lines in runs:
        if dialect == "csv":
            recordings = iperf2_csv.read(lines, side)
            damaged = sum(map(iperf2_csv.is_damaged, lines))
        else:
            recordings = iperf3_text.read(lines) if dialect == "iperf3" else iperf2_text.read(lines)
            damaged = sum(map(is_damaged_row, lines))
        if has_csv:  # some banners are printed even with -y C
            recordings = [each for each in recordings if each.readings or each.error]
        for recording in recordings:
            if side and not recording.side_known:
                recording.readings = [each._replace(side=side) for each in recording.readings]
                recording.side_known = True
            if damaged:
                recording.notes.append(f"damaged rows in this log, which were left out: {damaged}")
            yield recording


def _by_dialect(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Each line with its spacing evened out, under the dialect of the last line that showed one."""
    waiting: list[str] = []
    dialect = None
    for raw in lines:
        line = " ".join(raw.split())
        tabular = "sec" not in line and max(map(raw.count, ",;\t")) >= 6
        if tabular and iperf2_csv.is_csv(cells := iperf2_csv.cells(raw)):
            dialect, line = "csv", cells
            yield from (("iperf2", held) for held in waiting if parse_row(held))
            waiting.clear()
        elif dialect == "csv" and not re.search(r"\] |failed|iperf3|Connecting to host", line):
            continue  # a banner or a prompt among the rows does not end their test
        elif found := _DIALECT.search(line):
            dialect = found.lastgroup
        elif dialect in (None, "csv") or COMMAND.search(line):
            waiting.append(line)
            continue
        yield from ((dialect or "iperf2", held) for held in (*waiting, line))
        waiting.clear()
    yield from (("iperf2" if dialect in (None, "csv") else str(dialect), held) for held in waiting)
