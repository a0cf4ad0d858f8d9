"""The manual's links lead somewhere, and every page can be reached."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from support import ROOT, write

from manual.pages import PAGES, anchors_of, links_of, name_of

INDEXES = [ROOT / "README.md", ROOT / "docs/README.md"]


def targets_of(page):
    """Each relative link, with the file and the anchor that it names."""
    for link in links_of(page):
        address = urlsplit(link)
        if not address.scheme and not address.netloc:
            file = (page.parent / unquote(address.path)).resolve() if address.path else page
            yield link, file, unquote(address.fragment)


def broken_links(page, root):
    return [
        link
        for link, file, anchor in targets_of(page)
        if not (file.is_relative_to(root) and file.exists())
        or (anchor and file.suffix == ".md" and anchor not in anchors_of(file))
    ]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    assert broken_links(page, ROOT) == []


def test_an_index_links_to_every_page():
    indexes = [index for index in INDEXES if index.exists()]
    linked = {file for index in indexes for _, file, _ in targets_of(index)}
    assert [name_of(page) for page in PAGES[1:] if page not in linked] == []


def test_broken_links_are_found():
    write("# The `run` command, again\n\n## Twice\n\n## Twice\n", "docs/other.md")
    write("", "outside.md")
    good = ["other.md#the-run-command-again", "other.md#twice-1", "#here", "https://x.invalid/a"]
    bad = ["other.md#twice-2", "#there", "lost.md", "../outside.md"]
    links = " ".join(f"[a]({link})" for link in good + bad)
    page = write(f'# Here\n\n{links} ![b](lost.png) <img src="gone.png">', "docs/page.md")
    assert broken_links(page.resolve(), Path("docs").resolve()) == [*bad, "lost.png", "gone.png"]
