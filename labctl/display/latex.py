"""A sheet as LaTeX that fits an A4 page, or one column of two. A user's text stays text."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from labctl.display.fitting import Column, Part, ems, parts_of, phrases
from labctl.display.sheet import Amount, Entry, Sheet
from labctl.display.text import one_line

_ESCAPES = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*-`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "±": r"$\pm$",
}
_IN_NOTES = {"2^30": "$2^{30}$", "~": r"$\sim$"}
_SAME_NUMBER = r"\addtocounter{table}{-1}"
_GAP_EMS, _CAPTION_WORD_EMS = 0.9, 12
_MOST_LINES = 44
"""Of one float, with its caption."""
_FLOATS_AT_ONCE = 8
"""LaTeX gives up if some dozens are waiting for a page."""


class Form(NamedTuple):
    suffix: str
    """Of its file's name and of its label."""
    size: str
    width_ems: float
    may_use_longtable: bool


# The article class's text is 345 pt wide, or 221 pt in two columns. An em is 9.25 or 8.5 pt here.
PAGE = Form("", r"\small", 345 / 9.25, may_use_longtable=True)
NARROW = Form("-narrow", r"\footnotesize", 221 / 8.5, may_use_longtable=False)


def latex(sheet: Sheet, form: Form, study: str) -> str:
    """Its label is tab:STUDY-NAME, so that a paper can hold the tables of several studies."""
    name = re.sub(r"[^a-z0-9]+", "-", f"{study}-{sheet.name}{form.suffix}".lower()).strip("-")
    whole = f"{sheet.caption} {sheet.note}"
    note = _text(sheet.note, _CAPTION_WORD_EMS)
    for plain, typeset in _IN_NOTES.items():
        note = note.replace(_escaped(plain), typeset)
    caption = rf"\caption{{{_text(sheet.caption, _CAPTION_WORD_EMS)} {note}}}\label{{tab:{name}}}"
    parts = parts_of(sheet, form.width_ems + _GAP_EMS, _GAP_EMS)  # no gap lies outside the table
    room = max(10, _MOST_LINES - math.ceil(ems(whole) / form.width_ems))
    floats = list(_floats(parts, room))
    again = rf"\caption[]{{{_text(sheet.title, _CAPTION_WORD_EMS)}, continued.}}"
    if form.may_use_longtable and len(floats) > len(parts):
        lines = [r"% Needs \usepackage{longtable}"]
        for number, part in enumerate(parts):
            lines += _longtable(part, form, again if number else caption, is_first=not number)
    else:
        lines = []
        for number, tabulars in enumerate(floats):
            if number and not number % _FLOATS_AT_ONCE:
                lines.append(r"\clearpage")
            lines += _float(tabulars, form, _SAME_NUMBER + again if number else caption)
    return "\n".join(lines) + "\n"


def _floats(parts: list[Part], room: int) -> Iterator[list[list[str]]]:
    """The tabulars of each float, which together take no more than `room` lines."""
    tabulars: list[list[str]] = []
    used = 0
    for part in parts:
        head = 2 + max(len(_heading_lines(column)) for column in part.columns)
        heights = [_height(part, row) for row in part.rows]
        if tabulars and used + head + sum(heights) > room:
            yield tabulars
            tabulars, used = [], 0
        rows: list[Sequence[Entry]] = []
        used += head
        for row, height in zip(part.rows, heights, strict=True):
            if rows and used + height > room:
                yield [_tabular(part, rows)]
                rows, used = [], head
            rows.append(row)
            used += height
        tabulars.append(_tabular(part, rows))
    yield tabulars


def _height(part: Part, row: Sequence[Entry]) -> int:
    """In lines, which end short where a word does not fit."""
    shares = (ems(str(e)) / c.width for e, c in zip(row, part.columns, strict=True) if c.width)
    return max((1 if share <= 1 else math.ceil(1.25 * share) for share in shares), default=1)


def _float(tabulars: list[list[str]], form: Form, caption: str) -> list[str]:
    lines = [r"\begin{table}[tbp]\sloppy", caption, rf"\smallskip\centering{_settings(form)}"]
    for number, tabular in enumerate(tabulars):
        lines += [r"\par\medskip", *tabular] if number else tabular
    return [*lines, r"\end{table}"]


def _tabular(part: Part, rows: Sequence[Sequence[Entry]]) -> list[str]:
    start = rf"\begin{{tabular}}{{{_specification(part)}}}"
    return [start, *_head(part), *(_row(part, row) for row in rows), r"\hline", r"\end{tabular}"]


def _longtable(part: Part, form: Form, caption: str, is_first: bool) -> list[str]:
    return [
        *([] if is_first else [_SAME_NUMBER]),
        rf"{{\sloppy{_settings(form)}\setlength{{\LTcapwidth}}{{\linewidth}}",
        rf"\begin{{longtable}}{{{_specification(part)}}}",
        *(rf"{caption} \\", *_head(part), r"\endfirsthead", *_head(part), r"\endhead"),
        *(_row(part, row) for row in part.rows),
        *(r"\hline", r"\end{longtable}}"),
    ]


def _settings(form: Form) -> str:
    return rf"{form.size}\def\arraystretch{{1.1}}\setlength{{\tabcolsep}}{{{_GAP_EMS / 2}em}}"


def _specification(part: Part) -> str:
    kinds = (
        f"p{{{column.width:.1f}em}}" if column.wraps else "r" if column.is_numeric else "l"
        for column in part.columns
    )
    return f"@{{}}{''.join(kinds)}@{{}}"


def _head(part: Part) -> list[str]:
    return [r"\hline", " & ".join(map(_heading, part.columns)) + r" \\", r"\hline"]


def _heading(column: Column) -> str:
    lines = list(map(_escaped, _heading_lines(column)))
    if len(lines) == 1:
        return lines[0]
    side, stacked = "r" if column.is_numeric else "l", r" \\ ".join(lines)
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"


def _heading_lines(column: Column) -> list[str]:
    lines: list[str] = []
    for phrase in phrases(column.heading):
        for word in [phrase] if ems(phrase) <= column.width else phrase.split():
            if lines and ems(f"{lines[-1]} {word}") <= column.width:
                lines[-1] += f" {word}"
            else:
                lines += _pieces(word, column.width)
    return lines or [""]


def _row(part: Part, row: Sequence[Entry]) -> str:
    # \raggedright gives \\ another meaning.
    end = r"\tabularnewline" if part.columns[-1].wraps else r"\\"
    return f"{' & '.join(map(_entry, part.columns, row))} {end}"


def _entry(column: Column, entry: Entry) -> str:
    text = _text(str(entry), column.width)
    if isinstance(entry, Amount):
        text = text.replace("{-}", "$-$").replace(_ESCAPES["~"], r"$\sim$")
    if column.wraps:
        return rf"\raggedleft {text}" if column.is_numeric else rf"\raggedright {text}"
    return text


def _text(text: str, width: float) -> str:
    words = (_pieces(word, width) for word in one_line(text).split())
    return " ".join(r"\allowbreak{}".join(map(_escaped, pieces)) for pieces in words)


def _pieces(word: str, width: float) -> list[str]:
    """Of a word that is too long for a line."""
    if ems(word) <= width:
        return [word]
    pieces = [""]
    for letter in word:
        if pieces[-1] and ems(pieces[-1] + letter) > width:
            pieces.append("")
        pieces[-1] += letter
    return pieces


def _escaped(text: str) -> str:
    return "".join(_ESCAPES.get(letter, letter) for letter in text)
