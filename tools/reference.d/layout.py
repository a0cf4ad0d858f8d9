"""Paragraphs and tables in Markdown."""

import textwrap
from collections.abc import Iterable, Sequence


def paragraph(text: str) -> str:
    return textwrap.fill(
        " ".join(text.split()), 100, break_long_words=False, break_on_hyphens=False
    )


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Without the columns that are empty in every row."""
    body = list(rows)
    used = [place for place in range(len(headings)) if any(row[place] for row in body)]
    lines = [headings, ["---"] * len(headings), *body]
    cells = ([line[place].replace("|", r"\|") for place in used] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def code(text: object) -> str:
    return f"`{text}`"


def either(choices: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(choices[:-1]), choices[-1]]))


def described(text: str | None, what: str) -> str:
    """So that nothing can be declared without a description."""
    if not (text and text.strip()):
        raise SystemExit(f"{what} has no description; write one in its declaration")
    return text
