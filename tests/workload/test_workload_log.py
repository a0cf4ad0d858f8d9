import pandas as pd
import pytest
from support import write

from labctl.errors import InputError
from labctl.workload import log
from labctl.workload.log import Dialect, read_log

CLEAN = "time,bytes,duration\n2004-08-13 14:05:00,52000000,2.5\n2004-08-02 09:00:30,1500000000,90\n"
WANTED = [
    (pd.Timestamp("2004-08-13 14:05:00"), 52e6, 2.5),
    (pd.Timestamp("2004-08-02 09:00:30"), 1.5e9, 90),
]


def read(text, **dialect):
    return read_log(write(text, "log.csv"), Dialect(**dialect))


def rows(text, **dialect):
    return list(read(text, **dialect).transfers.itertuples(index=False, name=None))


def with_times(first, second):
    return CLEAN.replace("2004-08-13 14:05:00", first).replace("2004-08-02 09:00:30", second)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Transfers, August\n\n" + CLEAN + ",,\n# the end\n",
        CLEAN.replace("2.5\n", "2.5\ntime,bytes,duration\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "sep=;\n" + CLEAN.replace(",", ";").replace("2.5", "2,5").replace("52000000", "52.000.000"),
        CLEAN.replace("52000000", '"52,000,000"').replace("1500000000", "1.5E+09"),
        CLEAN.replace("52000000,2.5", "52 MB,2500ms").replace("1500000000,90", "1.5GB,0:01:30"),
        "Size (MB),Elapsed_ms,Start Time\n52,2500,2004-08-13T14:05\n1500,90000,2004/08/02 09:00:30",
        CLEAN.replace("bytes", "size_mb").replace("000000,", ","),
        "date,time,bytes,seconds\n2004-08-13,14:05,52000000,2.5\n2004-08-02,9:00:30,1500000000,90",
        with_times("2004-08-13 14:05:02.5", "2004-08-02 09:02:00").replace("time", "finished"),
        with_times("1092405900", "1091437230000"),
        with_times("20040813140500", "20040802T090030Z").replace("140500", "140500+00:00"),
        with_times("8/13/04 2:05 PM", "8/2/2004 9:00:30 AM"),
        with_times("13/08/2004 14:05", "02/08/2004 09:00:30"),
        with_times("Fri Aug 13 14:05:00 2004", "2 August 2004 09:00:30"),
        with_times("2004-08-13T14:05:00Z", "2004-08-02 11:00:30 GMT+2"),
        CLEAN.replace("\n", ",caf\xe9\n").encode("cp1252"),
    ],
)
def test_forms_of_one_log(text):
    assert rows(text) == WANTED


SPANS = (
    "start,end,bytes\n2004-08-13 14:05:00,2004-08-13 14:05:02.5,52000000\n"
    "2004-08-02 09:00:30,2004-08-02 09:02:00,1500000000\n"
)


@pytest.mark.parametrize(
    "text",
    [
        *(
            SPANS.replace("start,end", names)
            for names in (
                *("start,end", "Start Time,End Time", "started_at,finished_at", "begin,stop"),
                *("t_start,t_end", "StartTimestamp,CompletionTime", "time,completed", "from,to"),
                *("Start date,End date", "start (UTC),end (UTC)", "transfer start,transfer end"),
            )
        ),
        "end,size,start\n1092405902.5,52 MB,1092405900\n1091437320000,1.5 GB,1091437230000",
        "start;end;bytes\n13/08/2004 14:05;13/08/2004 14:05:02.5;52000000\n"
        "02/08/2004 09:00:30;02/08/2004 09:02;1500000000",
        "start,end,bytes\n2004-08-13T14:05Z,2004-08-13T16:05:02.5+02:00,52000000\n"
        "2004-08-02T09:00:30Z,2004-08-02T09:02:00Z,1500000000",
        "date,start,end,bytes\n2004-08-13,14:05,14:05:02.5,52000000\n"
        "2004-08-02,9:00:30,9:02,1500000000",
        SPANS.replace(" ", ",").replace("start,end", "start date,start time,end date,end time"),
        SPANS.replace("\n2", "\nnoon,2").replace("start", "timestamp,start"),
    ],
)
def test_an_end_in_place_of_a_duration(text):
    assert rows(text) == WANTED


def test_two_transfers_by_their_starts_and_ends(cli):
    text = (
        "start,end,bytes\n2024-03-01 10:00:00,2024-03-01 10:00:10,1000000000\n"
        "2024-03-01 11:00:00,2024-03-01 11:00:02,50000000\n"
    )
    transfers = read(text).transfers
    assert (len(transfers), transfers["bytes"].sum()) == (2, 1_050_000_000)
    assert transfers.duration_s.sum() == 12
    named = write(text.replace("start,end", "up,down"), "named.csv")
    result = cli("workload", named, "--time-column", "up", "--end-column", "down")
    assert "2 transfers, 1.05 GB" in result.stdout


def test_an_end_without_a_date_may_be_past_midnight():
    assert rows("date,start,end,bytes\n2004-08-13,23:59:50,00:00:10,5")[0][2] == 20


def test_options_settle_what_is_ambiguous():
    text = "at;n;took\n01/02/2024 10:00;5;1,250\n"
    columns = {"time": "At", "bytes": "n", "duration": "took"}
    european = rows(text, columns=columns, date_order="dmy", decimal_mark=",")
    american = rows(text, columns=columns, date_order="mdy", decimal_mark=".")
    assert rows(with_times("04/08/13 14:05", "04.08.02 9:00:30"), date_order="ymd") == WANTED
    assert european == [(pd.Timestamp("2024-02-01 10:00"), 5, 1.25)]
    assert american == [(pd.Timestamp("2024-01-02 10:00"), 5, 1250)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (b"\x00\xff" * 50_000, "no header row"),
        ("time,bytes,duration\n", "holds no transfers"),
        (CLEAN.replace("bytes", "bytes,size"), "log.csv:1: 'bytes' and 'size' could each"),
        (CLEAN.replace("bytes", "size (Mb)"), "'Mb' is not a unit of size"),
        (CLEAN.replace("52000000", "52,000,000"), "log.csv:2: the header has 3 columns"),
        (CLEAN.replace(",90", ""), "log.csv:3: the header has 3 columns and this row 2"),
        (CLEAN.replace("52000000", "52.5"), "not a whole number of bytes"),
        (CLEAN.replace("52000000", "-5"), "'-5' is not understood"),
        (CLEAN.replace("52000000", "1e99"), "past the limit"),
        (CLEAN.replace("52000000", "9" * 100_000), "too long"),
        (CLEAN.replace("2.5", "nan"), "'nan' is not understood"),
        (CLEAN.replace("2.5", "1:30"), "0:01:30"),
        (CLEAN.replace("2.5", ""), "'duration' is empty"),
        (CLEAN.replace("2.5", '"2.5'), "check its quotes"),
        (CLEAN.replace(",", ";").replace("2.5", "2.500"), "--decimal"),
        (CLEAN + "Total,1552000000,92.5\n", "log.csv:4: 'Total' is not understood"),
        (with_times("01/02/2024 10:00", "03/02/2024 10:00"), "--dates"),
        (with_times("24-08-13 10:00", "24-08-14 10:00"), "ambiguous"),
        (with_times("24/08/13 10:00", "24/08/14 10:00"), "ymd"),
        (with_times("14:05:00", "15:00:00"), "'14:05:00' is not understood"),
        (with_times("Aug 13 14:05:00", "Aug 14 14:05:00"), "not understood"),
        (with_times("38212.58", "38213.1"), "not understood"),
        (with_times("2004-08-13", "2004-08-14"), "no time of day"),
        (with_times("2004-02-30 10:00", "2004-08-14 10:00"), "not understood"),
        (with_times("2004-08-13 10:00Z", "2004-08-14 10:00"), "log.csv:3: this time lacks"),
        (SPANS.replace("09:02", "08:02"), "log.csv:3: it ends at '2004-08-02 08:02:00', before"),
        (SPANS.replace("2004-08-02 09:02", "08:02"), "before its start"),
        (SPANS.replace("2004-08-02 09:02", "2040-08-02 09:02"), "past the limit"),
        (SPANS.replace("02.5", "02Z"), "only one of"),
        (SPANS.replace("2004-08-02 09:02:00", ""), "'end' is empty"),
        (SPANS.replace("end", "end,stop"), "pick one with --end-column"),
        (SPANS.replace("start", "name"), "no header row"),
        (with_times("2004-08-13 10:00", "2040-08-14 10:00"), "lines 2 and 3 are more than"),
    ],
    ids=lambda value: ascii(value)[-40:],
)
def test_bad_logs(text, message):
    with pytest.raises(InputError) as caught:
        read(text)
    assert message in str(caught.value)


def test_skipping_counts_bad_rows_but_never_ambiguous_ones():
    skipping = read(CLEAN + "Total,1,1\n", skip_bad_rows=True)
    assert (len(skipping.transfers), len(skipping.skipped)) == (2, 1)
    with pytest.raises(InputError, match="--dates"):
        read(with_times("01/02/2024 10:00", "02/02/2024 10:00"), skip_bad_rows=True)


def test_the_limits(monkeypatch):
    monkeypatch.setattr(log, "MAX_TRANSFERS", 1)
    with pytest.raises(InputError, match="limit of 1 transfers"):
        read(CLEAN)
    with write("", "large.csv").open("wb") as file:
        file.truncate(log.MAX_BYTES + 1)
    with pytest.raises(InputError, match="256 MB"):
        read_log(write("", "empty.csv").with_name("large.csv"), Dialect())
