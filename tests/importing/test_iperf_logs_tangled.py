"""Logs that several programs wrote at once, or in several encodings."""

import json
import random
from itertools import zip_longest

import pytest
from test_iperf_logs import LOGS, REAL, brief, log, read

from labctl.errors import InputError
from labctl.importing.logs import cells
from labctl.importing.logs.log import parse_log

TANGLED = LOGS / "tangled"
TEXTS = [name for name in REAL if name.endswith(".txt") and REAL[name].startswith("ok")]


def in_turns(*texts):
    turns = zip_longest(*(text.splitlines(keepends=True) for text in texts), fillvalue="")
    return "".join(line for turn in turns for line in turn)


def test_titles_tell_clients_apart():
    content = (TANGLED / "iperf3-three-clients-titled.txt").read_bytes()
    assert brief(content) == [f"ok tcp forward 1x {rate} receiver" for rate in (2.09, 4.17, 6.1)]
    assert len(set(cells.labels(parse_log(content)))) == 3


@pytest.mark.parametrize(
    "prefix",
    [
        "{who}: ",
        "client_{who}  | ",
        "[pod/{who}] ",
        "Fri Dec 25 16:12:{line:02} 2026 flow {who}:  ",
    ],
)
def test_so_does_any_prefix(prefix):
    chance = random.Random(1)
    for _ in range(10):
        names = dict(enumerate(chance.sample([n for n in TEXTS if "-V-" not in n], 3)))
        texts = [
            "".join(
                prefix.format(who=who, line=number) + line
                for number, line in enumerate(log(name).splitlines(keepends=True))
            )
            for who, name in names.items()
        ]
        assert brief(in_turns(*texts)) == [REAL[name] for name in names.values()]


def test_titled_tests_that_took_turns_keep_their_order():
    one = log("iperf3-title-client.txt")
    other = "".join(f"a:  {line}" for line in log("iperf3-rev-client.txt").splitlines(True))
    tests = read((one + other) * 2)
    assert [(t["direction"], t["notes"]) for t in tests] == [("forward", []), ("reverse", [])] * 2


def events(name):
    document = json.loads(log(name))
    parts = [("start", document["start"]), *(("interval", i) for i in document["intervals"])]
    parts.append(("end", document["end"]))
    return "".join(json.dumps({"event": event, "data": data}) + "\n" for event, data in parts)


@pytest.mark.parametrize(
    "text",
    [
        (TANGLED / "iperf2-client-and-server-in-one-log.txt").read_text(),
        in_turns(log("iperf2-P2-client.txt"), log("iperf2-P2-server.txt")),
        in_turns(*[log("iperf2-P2-client.txt")] * 2),
        in_turns(*[log("iperf2-P2-client.csv")] * 2),
        in_turns(log("iperf3-rev-client.txt"), log("iperf3-rev-server.txt")),
        in_turns(*[log("iperf3-rev-client.txt")] * 2),
        in_turns(*[log("iperf3-title-client.txt")] * 2),
        in_turns(events("iperf3-client.json"), events("iperf3-rev-server.json")),
    ],
    ids=range(8),
)
def test_writers_that_nothing_tells_apart_are_refused(text):
    with pytest.raises(InputError, match="ran at once"):
        read(text)


@pytest.mark.parametrize("name", [name for name in TEXTS if "client" in name])
def test_a_test_that_was_cut_off_and_run_again_is_not_refused(name):
    lines = log(name).splitlines(keepends=True)
    for length in range(len(lines)):
        assert brief("".join(lines[:length] + lines))[-1] == REAL[name]


def test_one_connection_is_not_two_streams_because_its_ends_number_it_differently():
    line = "19700101000000,127.0.0.1,35880,127.0.0.1,5001,{},0.0-2.0,5000000,20000000\n".format
    assert brief(line(3) + line(4)) == ["ok tcp forward 1x 20 sender"] * 2


@pytest.mark.parametrize(
    "name", ["iperf3-refused.txt", "iperf2-P2-client.csv", "iperf3-client.json"]
)
@pytest.mark.parametrize(
    "encodings",
    [
        ("utf-8", "utf-16-le"),
        ("utf-8", "utf-16"),
        ("utf-16", "utf-8"),
        ("utf-16", "utf-8", "utf-16-le"),
        ("utf-16-be", "utf-8-sig"),
        ("utf-16-le", "utf-16-be"),
    ],
    ids="+".join,
)
def test_mixed_encodings_are_refused(name, encodings):
    with pytest.raises(InputError, match="mixed encodings"):
        read(b"".join(map(log(name).encode, encodings)))


def test_one_encoding_appended_to_itself_is_read():
    name = "iperf3-rev-client.txt"
    assert brief(log(name).encode("utf-16") * 2) == [REAL[name]] * 2
    assert brief(log(name).encode() + bytes(99) + b"\n" + log(name).encode()) == [REAL[name]] * 2


def timeless(*rows):
    """iperf 2.1's -y C without -i, from (source port, destination port, id)."""
    row = "19700101000000,127.0.0.1,{},127.0.0.1,{},{},0.0-1.0,1250000,10000000\n"
    return "".join(row.format(*each) for each in rows).encode()


def test_an_upload_and_a_later_download_are_two_tests():
    assert len(parse_log(timeless((43852, 5001, 1), (5001, 43860, 1)))) == 2
    assert len(parse_log(timeless((43852, 5001, 1), (5001, 43852, 1)))) == 1


def test_appended_rows_are_split_by_their_ids_or_refused():
    first, second = [(58346, 5001, 1), (58350, 5001, 2)], [(58360, 5001, 1), (58362, 5001, 2)]
    third = (58376, 5001, 3)
    for rows, streams in [([*first, *second, third], [2, 3]), ([*first, second[0]], [2, 1])]:
        assert [test.directions[0].streams for test in parse_log(timeless(*rows))] == streams
    with pytest.raises(InputError, match="the row of port 58376"):
        parse_log(timeless(*first, third, *second))
