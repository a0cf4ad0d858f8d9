"""Text and numbers that are fit to print."""

import re

_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Without what XML forbids, or what would reverse the figures that follow it."""
    return re.sub("[\x0b\x0c\x1c-\x1f]", " ", _UNPRINTABLE.sub("?", text))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def decimals_for(value: float, fewest: int) -> int:
    """More, where fewer would leave under three significant digits."""
    while 0 < abs(value) * 10**fewest < 100:
        fewest += 1
    return fewest


def plural(noun: str, number: float) -> str:
    return noun if number == 1 else f"{noun}s"
