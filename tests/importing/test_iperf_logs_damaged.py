import json
import os
import random
import re

import pytest
from test_iperf_logs import LOGS, REAL, log, read

from labctl.errors import InputError
from labctl.importing.logs import cells
from labctl.importing.logs.log import parse_log

SPLINTERS = [b"0", b"9" * 30, b"-", b"nan", b"null", b"[", b"{", b"}", b'"', b",", b"\n", b"1e999"]


def damage(content, others, chance):
    for _ in range(chance.randint(1, 4)):
        lines, place = content.splitlines(keepends=True), chance.randrange(len(content) + 1)
        numbers = list(re.finditer(rb"\d+(\.\d+)?", content))
        kind = chance.randrange(6)
        if kind == 0:
            content = content[:place] + chance.choice([b"", chance.choice(others)])
        elif kind == 1:
            content = content[:place] + chance.choice(SPLINTERS) + content[place + 1 :]
        elif kind == 2 and numbers:
            number, value = chance.choice(numbers)[0], chance.choice(SPLINTERS)
            content = content.replace(number, value, chance.choice([1, -1]))
        elif kind == 3:
            content = b"".join(line for line in lines if chance.random() < 0.8)
        else:
            line = chance.choice(chance.choice(others).splitlines(keepends=True) + lines)
            lines.insert(chance.randint(0, len(lines)), line)
            content = b"".join(lines)
    return content


def check_sound(content):
    try:
        tests = parse_log(content)
    except InputError:  # foreign lines can make it look like two programs' output
        return
    cells.labels(tests)
    for test in (each.as_json() for each in tests):
        json.dumps(test, allow_nan=False)
        failed = test["status"] == "failed"
        assert test["bits_per_second"] is None if failed else test["bits_per_second"] > 0
        assert 0 <= (test["loss"] or 0) <= 1
        assert (test["status"] == "ok") == (not test["reason"])


def own_logs():
    paths = [LOGS / name for name in REAL] + sorted(LOGS.glob("*/*"))
    return [path.read_bytes() for path in paths]


def check_damaged(logs, mixed_with):
    chance = random.Random(4)
    for _ in range(int(os.environ.get("LABCTL_FUZZ_ROUNDS", 1000))):
        check_sound(damage(chance.choice(logs), mixed_with, chance))


def test_damage_never_gives_a_traceback_or_a_rate_of_0():
    logs = own_logs()
    check_damaged(logs, mixed_with=logs)


@pytest.mark.parametrize("name", REAL)
def test_a_log_that_ends_anywhere_gives_no_wrong_rate_as_valid(name):
    text = log(name)
    for length in range(0, len(text), 1 + len(text) // 60):
        for test in read(text[:length]):
            if test["status"] == "ok" and "int-" not in name:
                assert test["bits_per_second"] == pytest.approx(4e6 * test["streams"], rel=0.05)
