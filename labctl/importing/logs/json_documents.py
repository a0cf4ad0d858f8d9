"""iperf3's JSON documents and events, found in a log that is seldom valid JSON as a whole."""

import json
import re
from collections.abc import Iterator
from typing import Any

Document = dict[str, Any]

CUT_OFF = "cut off"
REVERSE = "_bidir_reverse"

_OPENING = re.compile(
    r'\{\s*"(?:(?:start|end)"\s*:\s*\{|intervals"\s*:\s*\['
    r'|(?:event|data|title|extra_data)"\s*:)'
)
_NESTED = re.compile(r'(?:"server_output_json"(?:,\s*"data")?|Server JSON output)\s*:\s*$')
_NOT_A_NUMBER = re.compile(r'(?<=":)\s*-?(?:nan|inf)(?:\(ind\))?(?=\s*[,}])', re.IGNORECASE)
_WARNING = re.compile(r"^warning: .*", re.MULTILINE | re.IGNORECASE)
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"?|[][{}]')


def split(text: str) -> Iterator[Document | str]:
    """The documents, and the text around them, in order."""
    starts = [
        found.start()
        for found in _OPENING.finditer(text)
        if not _NESTED.search(text, max(0, found.start() - 80), found.start())
    ]
    yield text[: starts[0]] if starts else text
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        piece = _NOT_A_NUMBER.sub("null", _WARNING.sub("", text[start:end]))
        try:
            document, used = _decode(piece)
        except RecursionError:
            document, used = _unreadable(piece), len(piece)
        yield document
        yield piece[used:]


def _decode(piece: str) -> tuple[Document, int]:
    try:
        return _DECODER.raw_decode(piece)
    except json.JSONDecodeError as error:
        whole = piece[: piece.rfind("}", 0, error.pos) + 1]
    closers = []
    for token in _TOKEN.finditer(whole):
        if token[0] in ("{", "["):
            closers.append("}" if token[0] == "{" else "]")
        elif token[0] in ("}", "]"):
            closers.pop()
    try:
        document = _DECODER.decode(whole + "".join(reversed(closers)))
    except json.JSONDecodeError:
        document = _unreadable(piece)
    return {**document, CUT_OFF: True}, len(whole)


def _unreadable(piece: str) -> Document:
    return {"start": {"connected": []}, CUT_OFF: True} if '"connected"' in piece[:200] else {}


def _object(pairs: list[tuple[str, Any]]) -> Document:
    """Before 3.11, --bidir gives the second direction's sums the keys of the first."""
    merged: Document = {}
    for key, value in pairs:
        merged[key + REVERSE if key in merged and key.startswith("sum") else key] = value
    return merged


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_int=float, strict=False)
