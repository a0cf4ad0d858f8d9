"""Against SciPy's own tests, and on seeded data whose truth is known."""

import math

import numpy as np
import pytest
from scipy import stats

from labctl.results.statistics import Estimate, Gain, compare, holm, welch

DRAWS = 4000


def draws(seed, mean, deviation, n, count=DRAWS):
    samples = np.random.default_rng(seed).normal(mean, deviation, (count, n))
    return [Estimate.of(sample) for sample in samples.tolist()]


def verdict(sample, baseline):
    return compare([(Estimate.of(sample), Estimate.of(baseline))])[0].verdict


@pytest.mark.parametrize("n", [2, 5, 10, 30])
def test_the_interval_of_a_mean_covers_95_percent(n):
    covered = [each.low <= 600 <= each.high for each in draws(n, 600, 70, n)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize(("n", "baseline_n", "deviation"), [(5, 5, 70), (10, 4, 10), (5, 30, 150)])
def test_the_interval_of_a_gain_covers_95_percent(n, baseline_n, deviation):
    gains = map(Gain.of, draws(1, 900, deviation, n), draws(2, 600, 70, baseline_n))
    assert np.mean([g.low <= 0.5 <= g.high for g in gains]) == pytest.approx(0.95, abs=0.015)


def test_stopping_for_precision_costs_a_little_coverage():
    covered = []
    for sample in np.random.default_rng(3).normal(600, 18, (2000, 30)).tolist():
        widths = {n: Estimate.of(sample[:n]).relative_half_width for n in range(5, 30)}
        n = next((n for n, width in widths.items() if width <= 0.02), 30)
        covered.append(abs(np.mean(sample[:n]) - 600) <= Estimate.of(sample[:n]).half_width)
    assert 0.90 < np.mean(covered) < 0.95


def test_twenty_comparisons_of_equals_rarely_find_a_difference():
    pairs = list(zip(draws(4, 600, 70, 5, 10_000), draws(5, 600, 70, 5, 10_000), strict=True))
    families = [compare(pairs[start : start + 20]) for start in range(0, len(pairs), 20)]
    assert np.mean([any(c.verdict in ("higher", "lower") for c in f) for f in families]) < 0.06


def test_welch_is_scipys():
    first, second = [515, 746, 620, 655], [880, 905, 870, 899, 910]
    expected = stats.ttest_ind(first, second, equal_var=False).pvalue
    assert welch(Estimate.of(first), Estimate.of(second)) == pytest.approx(expected)


def test_holm_steps_down_and_skips_what_was_not_tested():
    adjusted = holm([0.04, math.nan, 0.01, 0.03, 0.9])
    assert adjusted == pytest.approx([0.09, math.nan, 0.04, 0.09, 0.9], nan_ok=True)


@pytest.mark.parametrize(
    ("sample", "baseline", "expected"),
    [
        ([900, 910, 905], [600, 610, 620], "higher"),
        ([600, 610, 620], [900, 910, 905], "lower"),
        ([990.10, 990.11, 990.10], [990.00, 990.01, 990.00], "within 1%"),
        ([1004, 1009, 1014] * 3, [995, 1000, 1005] * 3, "no clear difference"),
        ([5, 5], [5, 5], "within 1%"),
        ([6, 6], [5, 5], "higher"),
        ([6, 6], [0, 0], "higher"),
        ([515, 746, 600], [560, 700, 650], "no clear difference"),
        ([900], [600, 610], "too few trials"),
        ([], [600, 610], "too few trials"),
    ],
)
def test_verdicts(sample, baseline, expected):
    assert verdict(sample, baseline) == expected


def test_a_gain_over_what_may_be_zero_has_no_bounds():
    gain = Gain.of(Estimate.of([10, 11]), Estimate.of([0.1, 3]))
    assert (gain.low, gain.high) == (-math.inf, math.inf)
