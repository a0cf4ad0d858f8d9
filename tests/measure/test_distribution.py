"""Percentiles, against NumPy and against distributions whose percentiles are known."""

import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labctl.measure.distribution import Distribution


@given(st.lists(st.floats(0.001, 100), min_size=1, max_size=300), st.sampled_from([50, 95, 99]))
def test_with_nothing_cut_short_the_figures_are_the_plain_ones(values, percent):
    rank = math.ceil(len(values) * percent / 100)
    for spread in (Distribution.of(values), Distribution.of_durations(values, [])):
        assert spread.percentile(percent) == sorted(values)[rank - 1]
        assert spread.geometric_mean() == pytest.approx(np.exp(np.log(values).mean()))


def test_a_flow_with_many_samples_weighs_no_more_than_one_with_few():
    spread = Distribution.of([0.01] * 1000, [0.1] * 10, [])
    assert (spread.percentile(50), spread.percentile(51)) == (0.01, 0.1)


def test_transfers_that_the_end_cut_short_do_not_flatter_the_figures():
    chance = random.Random(1)
    transfers = [(chance.uniform(0, 20), chance.lognormvariate(0, 1)) for _ in range(20_000)]
    finished = [took for left, took in transfers if took <= left]
    spread = Distribution.of_durations(finished, [left for left, took in transfers if took > left])
    p95 = math.exp(1.645)
    assert np.percentile(finished, 95) < 0.9 * p95  # what leaving them out would give
    assert spread.percentile(95) == pytest.approx(p95, rel=0.03)
    assert spread.percentile(50) == pytest.approx(1, rel=0.02)
    assert spread.geometric_mean() == pytest.approx(1, rel=0.02)


def test_what_lies_beyond_all_that_finished_is_blank():
    spread = Distribution.of_durations([1.0] * 9, [30.0])
    assert (spread.percentile(50), spread.percentile(95)) == (1.0, None)
    assert spread.geometric_mean() is None
