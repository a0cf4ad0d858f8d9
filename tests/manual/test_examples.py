"""Every example of the manual works. `-k paths` picks one page.

- An `sh` block is run by bash, and a `python` block by Python, in the order of the page.
- A block whose first line is a comment with only a file's name is saved under that name instead.
- A `yaml` block is read by labctl: as the kind of file that its name says, or as an experiment.
- A block after `<!-- not run: REASON -->` is only parsed, with labctl's real options.
- A block after `<!-- exits 1 -->` must exit with that status.
"""

import pytest

from manual.pages import PAGES, blocks_of, name_of
from manual.reader import problems_of


def case(page):
    is_run = any(block.is_run for block in blocks_of(page))
    return pytest.param(page, id=name_of(page), marks=[pytest.mark.lab] if is_run else [])


@pytest.mark.parametrize("page", [case(page) for page in PAGES])
def test_the_examples_work(page):
    if problems := problems_of(page):
        pytest.fail("\n\n".join(problems), pytrace=False)
