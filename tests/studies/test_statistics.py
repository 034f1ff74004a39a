from random import Random

import pytest
from scipy.stats import binomtest

from thinkpause.studies.statistics import holm, paired, wilson


def arms(both, only_arm, only_baseline, neither):
    pairs = [(1, 1)] * both + [(0, 1)] * only_arm + [(1, 0)] * only_baseline + [(0, 0)] * neither
    return tuple(zip(*pairs, strict=True))


@pytest.mark.parametrize(("right", "total"), [(0, 5), (5, 5), (21, 24), (333, 678)])
def test_wilson_agrees_with_scipy(right, total):
    expected = binomtest(right, total).proportion_ci(method="wilson")
    assert wilson(right, total) == pytest.approx(tuple(expected))


def test_mcnemar_counts_only_the_problems_that_changed():
    found = paired(*arms(36, 12, 2, 0))
    assert (found.wrong_to_right, found.right_to_wrong) == (12, 2)
    assert found.difference == pytest.approx(0.2)
    assert found.p == pytest.approx(2 * (1 + 14 + 91) / 2**14)


def test_no_change_in_a_small_sample_is_not_certainty():
    found = paired(*arms(10, 0, 0, 10))
    assert (found.p, found.low < -0.05, found.high > 0.05) == (1, True, True)


@pytest.mark.parametrize("shares", [(30, 25, 5, 40), (45, 5, 5, 45)])
def test_the_paired_interval_covers_the_true_difference(shares):
    random, truth = Random(0), (shares[1] - shares[2]) / 100
    covered = 0
    for _ in range(400):
        cells = random.choices(range(4), shares, k=60)
        found = paired(*arms(*map(cells.count, range(4))))
        covered += found.low <= truth <= found.high
    assert 0.93 <= covered / 400 <= 0.99


def test_holm():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
