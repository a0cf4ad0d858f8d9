from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labctl.spec import units


@pytest.mark.parametrize(
    ("read", "value", "spellings"),
    [
        (units.rate, 10**9, "1Gbit|1 Gbps|1000 Mb/s|1gbit|1 Gbit/s|1 Gbits/sec|125 MB/s|1e9 bps"),
        (units.rate, 622_080_000, "622.08Mbit|622080 kbps|622.08\u00a0Mbit/s"),
        (units.delay, 0.03, "30ms|30 msec|0.03s|.03 sec|30000us|30000 \u00b5s|30000\u03bcs|30 MS"),
        (units.delay, 0, "0|0ms|0.0"),
        (units.duration, 60, "60|60s|1min|1 minute|60.0 seconds|1/60 h"),
        (units.size, 5 * 2**20, "5M|5MiB|5120K|5 mib|5242880|5242880 bytes"),
        (units.size, 225_000, "225kB|225 KB|0.225MB"),
        (units.size, units.RelativeSize(Fraction(1, 4), "bdp"), "0.25bdp|1/4 BDP"),
        (units.size, units.RelativeSize(Fraction(25), "packets"), "25 packets|25p"),
        (units.fraction, 0.125, "1/8|12.5%|12.5 %|1.25e-1"),
    ],
)
def test_spellings_of_one_value(read, value, spellings):
    assert {text: read(text) for text in spellings.split("|")} == dict.fromkeys(
        spellings.split("|"), value
    )


@pytest.mark.parametrize(
    ("read", "cause", "spellings"),
    [
        (units.rate, "ambiguous", "1000|100M|1G|1GB"),
        (units.rate, "negative", "-1Gbit"),
        (units.rate, "too low", "0|0Mbit"),
        (units.rate, "not understood", "fast|30ms|1Gb|inf|nan|1/0 Gbit|1e999bit"),
        (units.rate, "no commas", "1,000 Mb/s|2,5Gbit"),
        (units.delay, "ambiguous", "30|0.03"),
        (units.duration, "not understood", "1m|1:30|\u0663s"),
        (units.size, "not understood", "5m|5Mb|5mb|5 MBytes|5Mbit"),
        (units.size, "whole number", "0.5"),
        (units.fraction, "ambiguous", "1|0.1"),
        (units.fraction, "too much", "100%|3/2"),
    ],
)
def test_refusals_name_the_cause(read, cause, spellings):
    for text in spellings.split("|"):
        with pytest.raises(ValueError, match=cause):
            read(text)


@given(st.text("0123456789.eE+-/ %kKMGbBitsp", max_size=12))
def test_any_text_is_read_as_a_positive_number_or_refused(text):
    for read in (units.duration, units.delay, units.rate, units.fraction):
        with suppress(ValueError):
            assert read(text) >= 0
