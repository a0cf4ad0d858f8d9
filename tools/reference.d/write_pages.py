"""Writes the pages of docs/reference/ into the folder that is its argument."""

import os
import sys
import tempfile
from pathlib import Path

import checks_page
import columns_page
import commands_page
import keys_page

PAGES = {
    "checks.md": checks_page.parts,
    "columns.md": columns_page.parts,
    "commands.md": commands_page.parts,
    "keys.md": keys_page.parts,
}
NOTICE = "<!-- tools/reference writes this page. Edit the declarations in labctl/, and run it. -->"


def write_pages(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # Away from any plug-ins and programs of the current folder.
    with tempfile.TemporaryDirectory() as empty:
        os.chdir(empty)
        for name, parts in PAGES.items():
            (folder / name).write_text("\n\n".join([NOTICE, *parts()]) + "\n", encoding="utf-8")


if __name__ == "__main__":
    write_pages(Path(sys.argv[1]).resolve())
