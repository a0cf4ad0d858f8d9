"""The logs in iperf_logs/ are iperf 2.1.8's and 3.12's own, on loopback at 4 Mbit/s a stream."""

import json
import random
import re

import pytest
from support import ROOT

from labctl.importing.logs import cells
from labctl.importing.logs.log import parse_log

LOGS = ROOT / "tests" / "iperf_logs"


def log(name):
    return (LOGS / name).read_text()


def read(text, side=None):
    content = text if isinstance(text, bytes) else text.encode()
    return [test.as_json() for test in parse_log(content, side)]


def brief(text, side=None):
    """A line a test, with rates in Mbit/s."""
    lines = []
    for test in read(text, side):
        words = [test["status"], test["protocol"], test["direction"]]
        for way in ("", "reverse_"):
            if (rate := test.get(f"{way}bits_per_second")) is not None:
                words += [f"{test[f'{way}streams']}x", f"{rate / 1e6:.4g}", test[f"{way}side"]]
        lines.append(" ".join(filter(None, words)))
    return lines


def notes(text):
    return " | ".join(note for test in read(text) for note in test["notes"])


REAL = {
    "iperf2-P2-client.txt": "ok tcp forward 2x 7.98 sender",
    "iperf2-P2-server.txt": "ok tcp forward 2x 8.02 receiver",
    "iperf2-P20-client.txt": "ok tcp forward 20x 79 sender",
    "iperf2-e-P2-client.txt": "ok tcp forward 2x 7.995 sender",
    "iperf2-e-server.txt": "ok tcp forward 2x 7.996 receiver",
    "iperf2-fM-client.txt": "ok tcp forward 1x 3.985 sender",
    "iperf2-dual-client.txt": "ok tcp both 1x 3.99 sender 1x 3.98 receiver",
    "iperf2-dual-server.txt": "ok tcp both 1x 4.01 receiver 1x 3.98 sender",
    "iperf2-trade-client.txt": "ok tcp both 1x 3.99 sender 1x 4 receiver",
    "iperf2-trade-server.txt": "ok tcp both 1x 4.02 receiver 1x 3.99 sender",
    "iperf2-duplex-client.txt": "ok tcp both 1x 4.01 sender 1x 4 receiver",
    "iperf2-duplex-server.txt": "ok tcp both 1x 4 receiver 1x 4 sender",
    "iperf2-duplexudp-client.txt": "ok udp both 1x 4.01 sender 1x 4.01 receiver",
    "iperf2-rev-client.txt": "ok tcp reverse 1x 4 receiver",
    "iperf2-rev-server.txt": "ok tcp reverse 1x 3.97 sender",
    "iperf2-revudp-client.txt": "ok udp reverse 1x 4.01 receiver",
    "iperf2-sumonly-client.txt": "ok tcp forward 2x 8.01 sender",
    "iperf2-sumonly-server.txt": "ok tcp forward 2x 8.01 receiver",
    "iperf2-udp-client.txt": "ok udp forward 2x 8.02 receiver",
    "iperf2-udp-server.txt": "ok udp forward 2x 8.02 receiver",
    "iperf2-udpe-client.txt": "ok udp forward 1x 4.01 receiver",
    # The server's two reports differ in length: 2,009,490 bytes over the longer, 1.9983 s.
    "iperf2-udpe-P2-client.txt": "ok udp forward 2x 8.045 receiver",
    "iperf2-refused.txt": "failed tcp",
    "iperf2-P2-client.csv": "ok tcp forward 2x 7.949 sender",
    "iperf2-udp-client.csv": "ok udp forward 2x 8.018 sender",
    "iperf2-udp-server.csv": "ok udp forward 2x 8.035 receiver",
    "iperf2-duplex-server.csv": "ok tcp both 1x 3.981 sender 1x 4.003 sender",
    "iperf3-P2-server.txt": "ok tcp forward 2x 7.92 receiver",
    "iperf3-V-client.txt": "ok tcp forward 1x 4.04 receiver",
    "iperf3-V-ipv6-client.txt": "ok tcp forward 1x 3.87 receiver",
    "iperf3-udp-P2-client.txt": "ok udp forward 2x 7.766 receiver",
    "iperf3-udp-server.txt": "ok udp forward 1x 4 receiver",
    "iperf3-title-client.txt": "ok tcp forward 1x 3.916 receiver",
    "iperf3-gso-client.txt": "ok tcp forward 1x 3.94 receiver",
    "iperf3-rev-client.txt": "ok tcp reverse 1x 3.97 receiver",
    "iperf3-rev-server.txt": "ok tcp reverse 1x 3.99 sender",
    "iperf3-revudp-server.txt": "ok udp reverse 1x 4 sender",
    "iperf3-bidir-client.txt": "ok tcp both 1x 3.91 receiver 1x 3.97 receiver",
    "iperf3-bidir-server.txt": "ok tcp both 1x 3.91 receiver 1x 4 sender",
    "iperf3-bidirudp-client.txt": "ok udp both 2x 7.99 receiver 2x 8 receiver",
    "iperf3-int-client.txt": "invalid tcp forward 1x 4 sender",
    "iperf3-intrev-client.txt": "invalid tcp reverse 1x 3.96 receiver",
    # These two print 4.95 and 4.73: all the bytes, over the time of the last whole interval.
    "iperf3-int-server.txt": "invalid tcp forward 1x 3.998 receiver",
    "iperf3-srvint-client.txt": "invalid tcp forward 1x 3.998 sender",
    "iperf3-refused.txt": "failed",
    "iperf3-client.json": "ok tcp forward 1x 3.994 receiver",
    "iperf3-gso-client.json": "ok tcp forward 1x 3.932 receiver",
    "iperf3-bidir-client.json": "ok tcp both 1x 3.956 receiver 1x 3.956 receiver",
    "iperf3-bidir-P2-client.json": "ok tcp both 2x 7.734 receiver 2x 7.734 receiver",
    "iperf3-revudp-client.json": "ok udp reverse 1x 3.996 receiver",
    "iperf3-udp-P2-server.json": "ok udp forward 2x 7.766 receiver",
    "iperf3-rev-server.json": "ok tcp reverse 1x 4.003 sender",
    "iperf3-int-client.json": "invalid tcp forward 1x 4.001 sender",
}


@pytest.mark.parametrize("name", REAL)
def test_real_logs(name):
    assert brief(log(name)) == [REAL[name]]


@pytest.mark.parametrize("name", [name for name in REAL if name.endswith(".txt")])
def test_a_log_appended_to_itself_is_repetitions(name):
    assert brief(log(name) * 3) == [REAL[name]] * 3
    assert len(set(cells.labels(parse_log(log(name).encode() * 3)))) == 1


@pytest.mark.parametrize("name", ["iperf2-fM-client.txt", "iperf3-rev-client.txt"])
def test_the_command_after_a_prompt_tells_a_repetition_from_another_test(name):
    text = "".join(f"me@h:~$ {name[:6]} -c 127.0.0.1 -S {tos}\n{log(name)}" for tos in (8, 16, 8))
    assert brief(text) == [REAL[name]] * 3
    first, other, again = cells.labels(parse_log(text.encode()))
    assert first == again != other


def test_one_file_may_mix_every_format():
    names = [name for name in REAL if "client" in name and "udp-client.csv" not in name]
    random.Random(1).shuffle(names)
    assert brief("".join(map(log, names))) == [REAL[name] for name in names]


SAVED = {
    "CRLF and BOM": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "prompts": lambda text: f"\x1b[32mme@h\xf6st\x1b[0m:~$ ./run\n{text}$ ".encode("latin-1"),
    "indented": lambda text: re.sub("(?m)^", "    ", text.rstrip()),
    "warned": lambda text: "warning: UDP block size 65507 exceeds TCP MSS 1448\n" + text,
}


@pytest.mark.parametrize("way", SAVED)
def test_logs_as_people_save_them(way):
    for name in REAL:
        assert read(SAVED[way](log(name))) == read(log(name)), name


def test_a_csv_that_a_spreadsheet_saved():
    saved = log("iperf2-udp-server.csv").replace(",", ";").replace("0.00", "0,00")
    assert read(saved) == read(log("iperf2-udp-server.csv"))


# iperf 1.7 and 2

SERVER = "Server listening on TCP port 5001\n"
CLIENT = "Client connecting to 198.18.0.9, TCP port 5001\n"


def accepted(tag, host=1):
    return f"[{tag:>3}] local 198.18.0.9 port 5001 connected with 198.18.0.{host} port 4000{tag}\n"


def opened(tag):
    return f"[{tag:>3}] local 198.18.0.1 port 4000{tag} connected with 198.18.0.9 port 5001\n"


def row(tag, start, end, mbits, rest=""):
    size = (end - start) * mbits * 1e6 / 8 / 1024
    return (
        f"[{tag:>3}] {start:4.1f}-{end:4.1f} sec  {size:.0f} KBytes  {mbits:.2f} Mbits/sec {rest}\n"
    )


def test_a_servers_tests_are_told_apart():
    text = SERVER + accepted(4) + row(4, 0, 10, 90) + accepted(5) + row(5, 0, 10, 80)
    text += accepted(4) + accepted(5) + row(5, 0, 10, 30) + row(4, 0, 10, 40)
    assert brief(text + row("SUM", 0, 10, 70)) == [
        "ok tcp forward 1x 90 receiver",
        "ok tcp forward 1x 80 receiver",
        "ok tcp forward 2x 70 receiver",
    ]


def test_two_clients_at_once_are_two_tests_whatever_the_sum_says():
    text = SERVER + accepted(4) + accepted(5, host=2) + row(4, 0, 10, 30) + row(5, 0, 10, 40)
    text += row("SUM", 0, 10, 70)
    assert brief(text) == ["ok tcp forward 1x 30 receiver", "ok tcp forward 1x 40 receiver"]
    assert "at the same time" in notes(text)


def test_a_connection_that_comes_late_is_another_test():
    text = SERVER + accepted(4) + row(4, 0, 5, 90) + accepted(5) + row(4, 5, 10, 50)
    text += row(4, 0, 10, 70) + row(5, 0, 5, 40) + row(5, 5, 10, 90) + row(5, 0, 10, 65)
    assert brief(text) == ["ok tcp forward 1x 70 receiver", "ok tcp forward 1x 65 receiver"]


def test_parallel_streams_both_ways_with_a_sum_for_each():
    inward = "[{0}] local 198.18.0.1 port 5001 connected with 198.18.0.9 port 103{0}\n".format
    text = SERVER + CLIENT + opened(5) + inward(7) + opened(6) + inward(8)
    text += row(5, 0, 10, 40) + row(7, 0, 10, 10) + row(6, 0, 10, 40) + row("SUM", 0, 10, 80)
    text += row(8, 0, 10, 10) + row("SUM", 0, 10, 20)
    assert brief(text * 2) == ["ok tcp both 2x 80 sender 2x 20 receiver"] * 2


def test_both_ends_pasted_into_one_file_are_not_two_directions():
    text = log("iperf2-udp-server.txt") + log("iperf2-udp-client.txt")
    assert brief(text) == [REAL["iperf2-udp-server.txt"], REAL["iperf2-udp-client.txt"]]


def test_a_sum_that_counts_bytes_twice_is_left_out():
    text = SERVER + accepted(4) + accepted(5) + row(4, 0, 5, 10) + row(5, 0, 5, 10)
    assert brief(text + row("SUM", 0, 5, 24)) == ["ok tcp forward 2x 20 receiver"]
    assert "[SUM] does not match" in notes(text + row("SUM", 0, 5, 24))


def test_averages_over_different_periods_are_not_added():
    text = CLIENT + opened(3) + opened(4) + row(3, 0, 10, 60) + row(4, 0, 20, 50)
    assert brief(text) == ["ok tcp forward 2x 80 sender"]
    assert "10 to 20 s" in notes(text)
    assert brief(text + row("SUM", 0, 10, 160)) == ["ok tcp forward 2x 80 sender"]
    assert "overstates" in notes(text + row("SUM", 0, 10, 160))


def test_a_log_of_intervals_alone_is_invalid():
    text = CLIENT + opened(3) + opened(4) + row(3, 0, 1, 10) + row(4, 0, 1, 20) + row(3, 1, 2, 30)
    assert brief(text) == ["invalid tcp forward 2x 30 sender"]
    assert brief(text + row(4, 1, 2, 40)) == ["invalid tcp forward 2x 50 sender"]


def test_rows_that_grep_picked_out():
    text = row("SUM", 0, 60, 203) + row("SUM", 0, 60, 193) + row("SUM", 0, 60, 202)
    assert [test["bits_per_second"] for test in read(text)] == [203e6, 193e6, 202e6]
    assert [(test["side_known"], test["streams"]) for test in read(text)] == [(False, None)] * 3
    assert {test["side"] for test in read(text, "receiver")} == {"receiver"}


def test_a_permit_key_in_the_tag():
    text = (CLIENT + opened(1) + row(1, 0, 10, 9)).replace("[  1]", "[lab(1)]")
    assert brief(text) == ["ok tcp forward 1x 9 sender"]


def test_udp_takes_the_servers_reports_only_if_all_came():
    text = CLIENT.replace("TCP", "UDP") + opened(3) + opened(4)
    text += row(3, 0, 10, 10) + row(4, 0, 10, 10) + row("SUM", 0, 10, 20)
    report = "[  {0}] Server Report:\n" + row("{0}", 0, 10, 6, "0.1 ms 400/ 1000 (40%)")
    assert brief(text + report.format(3)) == ["ok udp forward 2x 20 sender"]
    assert "only some" in notes(text + report.format(3))
    assert brief(text + report.format(3) + report.format(4)) == ["ok udp forward 2x 12 receiver"]
    assert brief(text + "read failed: Connection refused\n") == ["failed udp"]


@pytest.mark.parametrize(
    ("figures", "rate"),
    [
        ("1250000 Bytes 1000000 bits/sec", 1e6),
        ("1250000 Bytes 125000 Bytes/sec", 1e6),
        ("10240 KBytes 1024 KBytes/sec", 2**23),
        ("10.0 GBytes 1.00 GBytes/sec", 2**33),
        ("1.14 TBytes 1.00 Tbits/sec", 1e12),
        ("1.25 MBytes 0.00 Gbits/sec", 2**20),
    ],
)
def test_units(figures, rate):
    assert read(f"{CLIENT}[  3]  0.0-10.0 sec {figures}")[0]["bits_per_second"] == rate


@pytest.mark.parametrize(
    "text",
    [
        "connect failed: Connection refused\n",
        "connect failed: No route to host\n" + CLIENT,
        CLIENT,
        CLIENT + opened(3) + "[  3]  0.0- 0.0 sec  0.00 Bytes  -nan bits/sec\n",
        SERVER + accepted(4) + row(4, 0, 10, 0),
        "iperf3: error - the server is busy running a test. try again later\n",
        "Connecting to host h.invalid, port 5201\n"
        + row(5, 0, 10, 1, "9 sender")
        + row(5, 0, 10, 0, "receiver")
        + "iperf Done.\n",
        '{"start": {"connected": [], "version": "iperf 3.',
        '{"event":"error","data":"unable to connect to server"}\n{"event":"end","data":{}}\n',
    ],
)
def test_a_failed_test_has_a_reason_and_no_rate(text):
    [test] = read(text)
    assert (test["status"], test["bits_per_second"], test["side"]) == ("failed", None, None)
    assert test["error"]


def test_csv_of_2_0_shows_its_side_by_its_ports_and_its_tests_by_their_times():
    text = "".join(
        f"200903011200{second},198.18.0.9,5001,198.18.0.1,4000{tag},{tag},0.0-10.0,{size},"
        f"{size * 8 // 10}\n"
        for second, tag, size in [(10, 4, 10**7), (21, 5, 10**7), (32, 6, 10**7), (32, 7, 10**6)]
    )
    assert [line[15:] for line in brief(text)] == ["1x 8 receiver"] * 2 + ["2x 8.8 receiver"]


def test_csv_of_2_1_does_not_show_its_side():
    text = log("iperf2-P2-client.csv")
    assert not read(text)[0]["side_known"]
    assert brief(text, "receiver") == ["ok tcp forward 2x 7.949 receiver"]
    assert read(text, "receiver")[0]["side_known"]
    assert brief(log("iperf2-udp-client.csv"), "receiver") == [REAL["iperf2-udp-client.csv"]]


@pytest.mark.parametrize(
    ("names", "period", "more", "expected"),
    [
        ("writecnt,writeerr,tcpretry", "0.0,2.0", "9,0,0", "tcp forward 1x 10 sender"),
        ("readcnt,bin0", "0.0,2.0", "9,9", "tcp forward 1x 10 receiver"),
        ("ttavg,ttmin,ttmax,readcnt", "0.0,2.0", "0.100,1,2,9", "tcp forward 1x 10 receiver"),
        ("jitter,errors,datagrams,writecnt", "0.0,2.0", "0.0,0,9,9", "udp forward 1x 10 sender"),
        ("jitter,errors,datagrams,writecnt", "0.0,2.0", "0.0,2,9,0", "udp forward 1x 10 receiver"),
        (None, "0.0-2.0", "-1,-1,-1,-1,0,0", "tcp forward 1x 10 sender"),
    ],
)
def test_csv_with_a_zone_and_a_header(names, period, more, expected):
    header = f"time,srcaddress,srcport,dstaddr,dstport,transferid,istart,iend,bytes,speed,{names}\n"
    line = f"-0800:20250605191028.955,2001:2::1,43380,2001:2::9,5001,1,{period},2500000,10000000,"
    text = (header if names else "") + line + more
    assert brief(text) == [f"ok {expected}"]
    assert read(text)[0]["side_known"]


@pytest.mark.parametrize("period", ["0.0-10.0", "0.0,10.0"])
@pytest.mark.parametrize("written", ["-1", "-1.0", "'-1", "SUM", "(1)", "", "0", "1", "4294967295"])
def test_a_csv_sum_is_known_by_its_port_whatever_became_of_its_id(written, period):
    text = "".join(
        f"20090301120010,left,{port},right,5001,{name},{period},{size},{size * 8 // 10}\n"
        for port, name, size in [(40001, 3, 10**7), (40002, 4, 10**7), (0, written, 20_100_000)]
    )
    assert (brief(text), notes(text)) == (["ok tcp forward 2x 16.08 sender"], "")


def test_csv_without_addresses():
    [test] = read("20090301120010,,,,,3,0.0-10.0,12500000,10000000\n")
    assert (test["bits_per_second"], test["side_known"]) == (1e7, False)


def test_csv_cut_within_its_last_number():
    text = log("iperf2-P2-client.csv")[:-3]
    assert brief(text) == ["invalid tcp forward 2x 7.958 sender"]
    assert "damaged rows" in notes(text)


# iperf3


def test_a_server_that_is_stopped_while_idle_adds_no_test():
    text = log("iperf3-P2-server.txt") + log("iperf3-rev-server.txt") + "Server listening on 5201\n"
    text += "^Ciperf3: interrupt - the server has terminated\n"
    assert brief(text) == [REAL["iperf3-P2-server.txt"], REAL["iperf3-rev-server.txt"]]


def test_an_interruption_shows_without_standard_error_or_after_it():
    message = "iperf3: interrupt - the client has terminated\n"
    output = log("iperf3-int-client.txt").replace(message, "")
    assert brief(output) == brief(message + output) == [REAL["iperf3-int-client.txt"]]


def test_an_old_servers_zeros_are_not_measurements():
    start = "Accepted connection from 198.18.0.1, port 4000\n"
    rule = "- - - - - - -\n[ ID] Interval  Transfer  Bandwidth\n"
    tcp = rule + row(5, 0, 2, 0, "sender") + row(5, 0, 2, 9, "receiver")
    assert brief(start + tcp) == ["ok tcp forward 1x 9 receiver"]
    loss = "0.1 ms 5/10 (50%)"
    udp = row(5, 0, 1, 4, loss) + row(5, 1, 2, 6, loss) + rule + row(5, 0, 2, 0, loss)
    assert brief(start + udp) == ["ok udp forward 1x 4.997 receiver"]


def test_the_ends_of_a_test_over_ipv6():
    [test] = read(log("iperf3-V-ipv6-client.txt").replace("local ::1", "local 2001:2::1"))
    assert (test["client"], test["server"], test["algorithm"]) == ("2001:2::1", "::1", "bbr")


def test_omitted_intervals_are_left_out():
    for name in ("iperf3-V-client.txt", "iperf3-gso-client.json"):
        [test] = parse_log((LOGS / name).read_bytes())
        assert [round(each.end_s) for each in test.directions[0].intervals] == [1, 2]


def test_a_doubled_document_is_one_test_and_an_appended_one_is_two():
    text = log("iperf3-client.json")
    assert len(read(text * 2)) == 1
    assert len(read(text + text.replace('"cookie":\t"', '"cookie":\t"x'))) == 2


def test_bare_nan_and_duplicate_keys():
    text = log("iperf3-bidir-client.json")
    old = re.sub(r'("remote_user":\s*)[\d.]+', r"\1-nan", text.replace("_bidir_reverse", ""))
    assert "-nan" in old
    assert read(old) == read(text)


def test_a_document_cut_off_gives_its_intervals_and_spares_the_next():
    text = log("iperf3-client.json")
    cut = text[: text.rindex('"sum":') + 30]
    assert brief(cut + log("iperf3-rev-server.json")) == [
        "invalid tcp forward 1x 3.999 sender",
        REAL["iperf3-rev-server.json"],
    ]


def test_an_error_in_the_document_and_beside_it_is_one_failure():
    error = "error - unable to connect to server: Connection refused"
    document = json.dumps({"start": {"connected": []}, "intervals": [], "end": {}, "error": error})
    assert [test["error"] for test in read(f"{document}\niperf3: {error}\n" * 2)] == [error] * 2


@pytest.mark.parametrize("sort_keys", [False, True])
@pytest.mark.parametrize("kind", ["bidir", "bidir-P2", "revudp"])
def test_a_stream_of_events_is_read_as_its_document(kind, sort_keys):
    text = log(f"iperf3-{kind}-client.json")
    document = json.loads(text)
    events = [("start", document["start"]), *(("interval", i) for i in document["intervals"])]
    lines = [
        json.dumps({"event": event, "data": data}, sort_keys=sort_keys)
        for event, data in [*events, ("end", document["end"])]
    ]
    assert read("\n".join(lines)) == read(text)
    assert read("\n".join(lines[:-1]))[0]["status"] == "invalid"
