"""The manual's pages, read as Markdown: their code blocks, links and headings."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from html.parser import HTMLParser
from itertools import pairwise

from markdown_it import MarkdownIt
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

_FILE_COMMENT = re.compile(r"(?:#|%|//|/\*) *((?:\.?\w[\w.-]*/)*\w[\w.-]*\.[A-Za-z]\w*) *(?:\*/)?")
_NOT_RUN = re.compile(r"<!--\s*not run:\s*\S.*-->", re.S)
_EXITS = re.compile(r"<!--\s*exits (\d+)\s*-->")


@dataclass(frozen=True)
class Block:
    line: int
    language: str | None
    """None for an indented block."""
    text: str
    comment: str
    """The HTML comment just above it, if there is one."""

    @property
    def file_name(self):
        named = _FILE_COMMENT.fullmatch(self.text.partition("\n")[0].strip())
        return named[1] if named else None

    @property
    def is_excused(self):
        return bool(_NOT_RUN.fullmatch(self.comment))

    @property
    def is_run(self):
        return self.language in ("sh", "python") and not (self.file_name or self.is_excused)

    @property
    def exit_status(self):
        stated = _EXITS.fullmatch(self.comment)
        return int(stated[1]) if stated else 0


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks_of(page):
    blocks, comment = [], ""
    for token in _tokens(page):
        if token.type in ("fence", "code_block"):
            language = token.info.strip() if token.type == "fence" else None
            blocks.append(Block(token.map[0] + 1, language, token.content, comment))
        comment = token.content.strip() if token.type == "html_block" else ""
    return blocks


def links_of(page):
    """Where its links and images lead, whether they are written in Markdown or in HTML."""
    return _Attributes(page, "href", "src").values


@cache
def anchors_of(page):
    """As GitHub names them: a heading that comes again gets -1, -2 and so on."""
    anchors, seen, tokens = set(_Attributes(page, "id", "name").values), Counter(), _tokens(page)
    for opening, heading in pairwise(tokens):
        if opening.type == "heading_open":
            words = (part.content for part in heading.children if part.type != "html_inline")
            slug = re.sub(r"[^\w -]", "", "".join(words).lower()).replace(" ", "-")
            anchors.add(f"{slug}-{seen[slug]}" if seen[slug] else slug)
            seen[slug] += 1
    return anchors


def _markdown():
    return MarkdownIt("commonmark").enable("table")


def _tokens(page):
    return _markdown().parse(page.read_text(encoding="utf-8"))


class _Attributes(HTMLParser):
    def __init__(self, page, *names):
        super().__init__()
        self.names, self.values = names, []
        self.feed(_markdown().render(page.read_text(encoding="utf-8")))

    def handle_starttag(self, tag, attrs):
        self.values += [value for name, value in attrs if name in self.names]
