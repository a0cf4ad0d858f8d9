"""What tries the manual's examples passes a sound page, and catches each kind of mistake."""

import pytest
from support import SMALL, write

from manual.reader import problems_of

NOT_RUN = "<!-- not run: it needs real hosts -->\n"


def fenced(language, text):
    return f"```{language}\n{text.rstrip()}\n```\n"


def test_a_sound_page_passes_and_its_blocks_build_on_each_other():
    blocks = [
        fenced("sh", "mkdir mine && cd mine\nexport WORD=kept"),
        fenced("yaml", f"# first.yaml\n{SMALL}"),
        fenced("sh", 'labctl --version\ngrep 20Mbit first.yaml\necho "$WORD" >word'),
        fenced("python", "word = open('word').read()"),
        fenced("python", "open('again', 'w').write(word)"),
        "<!-- exits 1 -->\n" + fenced("sh", "false"),
        NOT_RUN + fenced("sh", "labctl run a \\\n --seed $N 2>log  # it's\nlabctl list\ntouch ran"),
        fenced("yaml", "path: {rtt: $rtt}"),
        fenced("text", "labctl run [OPTIONS]"),
    ]
    page = write("\n".join(blocks), "page.md").resolve()
    assert problems_of(page) == []
    assert (page.parent / "mine/again").read_text() == "kept\n"
    assert not (page.parent / "mine/ran").exists()


MISTAKES = [
    ("    labctl list\n", "an indented block"),
    (fenced("", "labctl list"), "name the block's language"),
    (fenced("console", "labctl list"), "name the block's language"),
    (fenced("sh", "false\ntrue"), "exited with 1"),
    (fenced("sh", "labctl run lost.yaml | cat"), "printed an error"),
    ("<!-- exits 1 -->\n" + fenced("sh", "true"), "exited with 0"),
    (NOT_RUN + fenced("sh", "cd a  # first\nA=1 labctl run a --quick"), "--quick"),
    (NOT_RUN + fenced("sh", "true && .venv/bin/labctl walk"), "no command 'walk'"),
    (NOT_RUN + fenced("sh", "labctl run a --jobs many"), "'many' is not"),
    (fenced("python", "1 / 0"), "ZeroDivisionError"),
    (fenced("yaml", SMALL.replace("20ms", "20")), "ambiguous"),
    (fenced("yaml", "path: {delay: 20ms}"), "not a part of an experiment"),
    (fenced("yaml", "# kernels/a.yaml\nalgorithm: a\nmodule: lost.c"), "there is no file"),
    (fenced("yaml", "# experiments/tuning/a.yaml\nmtu: 1"), "mtu"),
    (fenced("yaml", "# programs/a.yaml\nserver: a\nclient: b"), "add {port}"),
    (fenced("yaml", "labctl_adress: 198.18.0.1/24"), "labctl_adress"),
]


@pytest.mark.parametrize(("text", "complaint"), MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_is_caught(text, complaint):
    (problem,) = problems_of(write(text, "page.md").resolve())
    assert problem.startswith("page.md:")
    assert complaint in problem
