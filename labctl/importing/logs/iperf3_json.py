"""iperf3's --json and --json-stream."""

from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any

from labctl.importing.logs import iperf3_text
from labctl.importing.logs.interleaving import InterleavedError
from labctl.importing.logs.json_documents import CUT_OFF, REVERSE, Document
from labctl.importing.logs.recording import LoggedReading, Recording, Side

_LARGEST = 1e18
_TEXT_EVENTS = ("error", "server_output_text")
_EVENTS = ("start", "interval", "end", "server_output_json", *_TEXT_EVENTS)
_SETTINGS = {
    "blksize": "blocks",
    "target_bitrate": "bitrate",
    "fqrate": "fq-rate",
    "sock_bufsize": "window",
    "tcp_mss": "mss",
    "omit": "omit",
    "tos": "tos",
    "bytes": "bytes",
    "title": "title",
    "extra_data": "extra-data",
}


def read(pieces: Iterable[Document]) -> list[Recording]:
    recordings = []
    previous: Document = {}
    for document in _assemble(pieces):
        start = _part(document, "start")
        # Some versions print a document twice, and --json-stream-full-output repeats its events.
        doubled = "cookie" in start and all(
            document.get(key) == previous.get(key) for key in ("start", "intervals")
        )
        idle = not start.get("connected") and not {"connecting_to", "test_start"} & start.keys()
        stopped = idle and str(document.get("error")).startswith(iperf3_text.IDLE_SERVER_STOPPED)
        ours = {"connected", "test_start", "system_info"} & start.keys() or any(
            key.startswith("sum_") for key in _part(document, "end")
        )
        if ours and not doubled and not stopped:
            recordings.append(_recording(document))
        previous = document
    return recordings


def _assemble(pieces: Iterable[Document]) -> list[Document]:
    """Events become the document that --json would have printed."""
    documents: list[Document] = []
    current: Document | None = None
    for piece in pieces:
        event, data = piece.get("event"), piece.get("data", "")
        if event is None:
            documents.append(piece)
            current = None
            continue
        if (
            event not in _EVENTS
            or data == ""
            or not isinstance(data, str if event in _TEXT_EVENTS else dict)
        ):
            continue
        if event == "start" and "connected" not in _part(piece, "data"):
            continue
        if current is None and event not in ("start", "error") and "streams" not in data:
            continue
        if current is None or not _continues(current, event, data):
            if event in ("interval", "end") and any(map(_is_unfinished, documents[-2:-1])):
                raise InterleavedError(f'"event":"{event}"')
            current = {"start": {"connected": []}, "intervals": []}
            documents.append(current)
        if event == "interval":
            current["intervals"].append(data)
        else:
            current[event] = data
    return documents


def _is_unfinished(test: Document) -> bool:
    return "test_start" in _part(test, "start") and not {"end", "error", CUT_OFF} & test.keys()


def _continues(test: Document, event: str, data: Any) -> bool:
    if event == "error":
        stopped = "terminated" in data and not data.startswith(iperf3_text.IDLE_SERVER_STOPPED)
        return "error" not in test and ("end" not in test or stopped)
    return event != "start" and not (event in ("interval", "end") and "end" in test)


def _recording(document: Document, nested: bool = False) -> Recording:
    start, end = _part(document, "start"), _part(document, "end")
    plan = _part(start, "test_start")
    recording = Recording(
        tool="iperf3",
        protocol=(_text(plan, "protocol") or "").lower() or None,
        at_server=nested or "accepted_connection" in start,
        algorithm=_text(end, "sender_tcp_congestion"),
        error=_text(document, "error"),
        cut_off=CUT_OFF in document,
        direction_known=bool(plan),
        omitted=bool(_count(plan, "omit")),
    )
    recording.exchanged = not (recording.at_server or recording.error or recording.cut_off)
    for connection in _parts(start, "connected")[:1]:
        ends = _text(connection, "local_host"), _text(connection, "remote_host")
        recording.client, recording.server = ends[::-1] if recording.at_server else ends
    for key, name in _SETTINGS.items():
        if value := _count(plan, key) or _count(start, key) or _text(document, key):
            recording.settings[name] = str(value)
    for suffix in ("", REVERSE):
        reverse = bool(suffix or plan.get("reverse"))
        side = recording.local_side(reverse)
        recording.readings += _intervals(document, suffix, reverse, side)
        recording.readings += _totals(end, suffix, reverse)
        recording.streams[reverse] = int(_number(plan, "num_streams") or 0)
    if recording.readings and not recording.protocol:
        udp = any(reading.datagrams is not None for reading in recording.readings)
        recording.protocol = "udp" if udp else "tcp"
    if not nested and (server := _part(document, "server_output_json")):
        recording.adopt(_recording(server, nested=True))
    lines = (_text(document, "server_output_text") or "").splitlines()
    for printed in iperf3_text.read(" ".join(line[:1000].split()) for line in lines)[:1]:
        recording.adopt(printed)
    return recording


def _intervals(
    document: Document, suffix: str, reverse: bool, side: Side
) -> Iterator[LoggedReading]:
    for interval in _parts(document, "intervals"):
        figures = _part(interval, f"sum{suffix}")
        if figures.get("omitted") or not (reading := _reading(figures, reverse, side)):
            continue
        if figures.get("sender") is False and "test_start" not in _part(document, "start"):
            reading = reading._replace(side="receiver")
        streams = _parts(interval, "streams") if reading.side == "sender" else []
        windows = [cwnd for stream in streams if (cwnd := _number(stream, "snd_cwnd"))]
        rtts = [rtt / 1e6 for stream in streams if (rtt := _number(stream, "rtt"))]
        yield reading._replace(cwnd_bytes=sum(windows) or None, rtt_s=fmean(rtts) if rtts else None)


def _totals(end: Document, suffix: str, reverse: bool) -> Iterator[LoggedReading]:
    # Before 3.11 UDP has only "sum": the sender's rate, beside the receiver's loss.
    sent = _part(end, f"sum_sent{suffix}") or _part(end, f"sum{suffix}")
    for reading in (
        _reading(sent, reverse, "sender"),
        _reading(_part(end, f"sum_received{suffix}"), reverse, "receiver"),
    ):
        if reading:
            yield reading._replace(total=True)


def _reading(figures: Document, reverse: bool, side: Side) -> LoggedReading | None:
    start_s, size = _number(figures, "start") or 0, _number(figures, "bytes")
    end_s, rate = _number(figures, "end"), _number(figures, "bits_per_second")
    if size is None or end_s is None or end_s - start_s < 1e-9:
        return None
    jitter_ms, lost = _number(figures, "jitter_ms"), _count(figures, "lost_packets")
    return LoggedReading(
        *(start_s, end_s, size, size * 8 / (end_s - start_s) if rate is None else rate),
        side=side,
        reverse=reverse,
        retransmissions=_count(figures, "retransmits"),
        lost=lost,
        datagrams=None if lost is None else _count(figures, "packets"),
        jitter_s=None if jitter_ms is None else jitter_ms / 1e3,
    )


def _part(document: Document, key: str) -> Document:
    return value if isinstance(value := document.get(key), dict) else {}


def _parts(document: Document, key: str) -> list[Document]:
    values: Any = document.get(key)
    return [each for each in values if isinstance(each, dict)] if isinstance(values, list) else []


def _text(document: Document, key: str) -> str | None:
    """Without the lone surrogates that JSON can spell and no file can hold."""
    value = document.get(key)
    return value.encode(errors="replace").decode() or None if isinstance(value, str) else None


def _number(document: Document, key: str) -> float | None:
    value = document.get(key)
    return value if isinstance(value, float) and 0 <= value < _LARGEST else None


def _count(document: Document, key: str) -> int | None:
    return None if (value := _number(document, key)) is None else int(value)
