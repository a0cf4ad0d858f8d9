"""The report as Chromium shows it: on a desk, on a tablet, on a phone and on paper."""

import base64
import re
import shutil
from collections import Counter

import pytest
from report.browser import on_screens, printed
from support import rows

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
DESK, TABLET, PHONE = 1280, 800, 360


@pytest.fixture(scope="module")
def seen(like_table14):
    return on_screens(like_table14 / "report.html", DESK, TABLET, PHONE)


@pytest.mark.parametrize("width", [DESK, TABLET, PHONE])
def test_no_column_is_cut_or_hidden(seen, width):
    assert (seen[width]["scrolls"], seen[width]["cut"]) == (False, [])
    assert [each for each in seen[width]["cells"] if each] == [
        each for each in seen[DESK]["cells"] if each
    ]


@pytest.mark.parametrize("width", [DESK, TABLET, PHONE])
def test_no_letter_is_too_small_to_read(seen, width):
    assert seen[width]["smallest_text"] >= 11
    assert len(seen[width]["images"]) >= 5
    for source, pixels in seen[width]["images"]:
        svg = base64.b64decode(source.partition(",")[2]).decode()
        points = float(re.search(r'width="([\d.]+)pt"', svg)[1])
        smallest = min(map(float, re.findall(r"font(?:-size)?: (?:\d+ )?([\d.]+)px", svg)))
        assert smallest * pixels / points >= 9


@pytest.mark.parametrize("width", [DESK, PHONE])
def test_the_answer_is_on_the_first_screen_and_the_detail_is_folded(seen, width):
    assert seen[width]["answer_ends"] < 640
    first = seen[width]["folded"]
    assert "At 30ms RTT, scalable led reno by 40%. Without added delay, all three" in first["text"]
    assert "Left out of the means: 1 of 48 trials" in first["text"]
    assert "The fastest algorithm" not in first["text"]
    assert first["tables"] == 2  # the summary, and the trial that was left out
    assert seen[width]["tables"] >= 9


def test_print_has_every_number_of_every_table(like_table14, seen):
    text = printed(like_table14 / "report.html")
    number = r"\d+(?:\.\d+)?"
    on_screen = Counter(re.findall(number, " ".join(seen[DESK]["cells"])))
    assert not on_screen - Counter(re.findall(number, text))
    last = rows(like_table14 / "exports/table-trials.csv")[-1]
    assert f"{float(last['Goodput (Mbit/s)']):.1f}" in on_screen
    assert all(words in text for words in ("The fastest algorithm", "Student", "duration: 20s"))
