"""The lines that iperf 2 and iperf3 print alike. Anything may precede them, such as a time."""

import re
from typing import NamedTuple

from labctl.importing.logs.recording import LoggedReading

_NUMBER = r"\d{1,18}(?:[.,]\d{1,9})?"
_TAG = (  # --permit-key makes it [KEY(1)]
    r"\[ ?(?:[^][()]{1,40}\()?(?P<tag>\*? ?\d{1,9}|SUM(?:-\d{1,6})?)\)? ?\]"
    r"(?:\[(?P<role>[TR]X-[CS])\])? ?"
)
_PERIOD = rf"(?P<start>{_NUMBER}) ?[-\u2013] ?(?P<end>{_NUMBER}) ?sec "
ROW = re.compile(
    rf"{_TAG}{_PERIOD}(?P<size>{_NUMBER}) ?(?P<size_unit>[KMGT]?)Bytes "
    rf"(?P<rate>{_NUMBER}|-?nan|-?inf) ?(?P<rate_unit>[KMGT]?)(?P<per>bit|Byte)s/sec(?P<rest>.*)"
)
_LIKE_A_ROW = re.compile(rf"{_TAG}{_PERIOD}\S+ \S*(?:Byte|bit)")
_LOSS = re.compile(rf" (?:({_NUMBER}) ms )?(-?\d{{1,18}})/ ?(\d{{1,18}}) ?\([^)]*%\)")
_BARE_LOSS = re.compile(r"^ ()(-?\d{1,18})/ ?(\d{1,18}) ")
_RETRANSMISSIONS = re.compile(rf" (\d{{1,12}})(?: ({_NUMBER}) ([KMGT]?)Bytes| sender|$)")
_RETRIES = re.compile(r" \d+/\d+ (\d{1,12})(?: |$)")
_COARSE, _TOO_COARSE = 0.01, 0.05

CONNECTION = re.compile(
    rf"{_TAG}local (?P<local>[^ %]+)(?:%\S*)? port (?P<local_port>\d{{1,5}}) connected (?:with|to) "
    r"(?P<peer>[^ %]+)(?:%\S*)? port (?P<peer_port>\d{1,5})(?P<rest>.*)"
)
COMMAND = re.compile(r"\biperf[23]?(?:\.exe)? ((?:\S+ ){0,20}?(?:-c|--client)\b.*)")


class TextRow(NamedTuple):
    reading: LoggedReading
    tag: str
    role: str
    rest: str


def parse_row(line: str, under_loss_heading: bool = False) -> TextRow | None:
    if "s/sec" not in line or not (found := ROW.search(line)):
        return None
    start_s, end_s, rest = _value(found["start"]), _value(found["end"]), found["rest"]
    if end_s < start_s:
        return None
    tag = found["tag"].replace(" ", "")
    stream = None if tag.startswith("SUM") else tag.lstrip("*")
    reading = _figures(found, start_s, end_s, stream)
    loss = _LOSS.search(rest) if "%)" in rest else None
    if not loss and under_loss_heading and stream is None:  # iperf 2.1's sums have no percentage
        loss = _BARE_LOSS.match(rest)
    if loss:
        jitter_s = _value(loss[1]) / 1e3 if loss[1] else None
        reading = reading._replace(jitter_s=jitter_s, lost=int(loss[2]), datagrams=int(loss[3]))
    elif resent := _RETRANSMISSIONS.match(rest):
        cwnd = _value(resent[2]) * 1024 ** _power(resent[3]) if resent[2] else None
        reading = reading._replace(retransmissions=int(resent[1]), cwnd_bytes=cwnd)
    elif retries := _RETRIES.match(rest):
        reading = reading._replace(retransmissions=int(retries[1]))
    return TextRow(reading, tag, found["role"] or "", rest)


def is_damaged_row(line: str) -> bool:
    return "sec" in line and bool(_LIKE_A_ROW.search(line)) and not ROW.search(line)


def is_listening_port(port: int, other: int, default: int = 5001) -> bool:
    """For logs without banners."""
    return port == default if default in (port, other) else port < other


def _figures(
    found: re.Match[str], start_s: float, end_s: float, stream: str | None
) -> LoggedReading:
    """Where -f has rounded the size or the rate away, the other gives it."""
    seconds = end_s - start_s
    unit = 1024 ** _power(found["size_unit"])
    size, rounding_bytes = _value(found["size"]) * unit, _step(found["size"]) / 2 * unit
    size_error, time_error = _rounding(found["size"]), _step(found["end"]) / 2 / (seconds or 1e-9)
    if found["rate"].endswith(("nan", "inf")):
        rate = size * 8 / seconds if seconds else 0
        return LoggedReading(start_s, end_s, size, rate, stream, rounding_bytes=rounding_bytes)
    power = _power(found["rate_unit"])
    rate = _value(found["rate"]) * (1000**power if found["per"] == "bit" else 8 * 1024**power)
    rate_error = _rounding(found["rate"])
    if size_error > max(_COARSE, rate_error + time_error):
        size = rate * seconds / 8
    elif rate_error > max(_TOO_COARSE, size_error + time_error):
        rate, rate_error = size * 8 / seconds, size_error + time_error
    return LoggedReading(
        *(start_s, end_s, size, round(rate, 3), stream),
        coarse=bool(rate) and rate_error > _COARSE,
        rounding_bytes=rounding_bytes,
        rate_is_finer=rate_error < size_error,
    )


def _value(number: str) -> float:
    return float(number.replace(",", "."))


def _step(number: str) -> float:
    return 10.0 ** -len(number.replace(",", ".").partition(".")[2])


def _rounding(number: str) -> float:
    return _step(number) / 2 / value if (value := _value(number)) else 1


def _power(prefix: str) -> int:
    return " KMGT".index(prefix or " ")
