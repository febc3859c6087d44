import pytest
from scipy import stats

import abm


def take(draws, count):
    return [draws.next() for _ in range(count)]


@pytest.mark.parametrize("source", [stats.norm(), lambda rng, count: rng.normal(size=count)])
def test_draws_follow_the_distribution_across_batches(source):
    drawn = take(abm.Draws(source, rng=1), 3000)
    assert stats.kstest(drawn, "norm").pvalue > 0.001
    assert len(set(drawn)) == 3000
    assert drawn == take(abm.Draws(source, rng=1), 3000)


@pytest.mark.skipif(not hasattr(stats, "Uniform"), reason="this SciPy has only the older distributions")
def test_scipys_newer_distributions():
    assert stats.kstest(take(abm.Draws(stats.Uniform(a=0, b=1), rng=1), 500), "uniform").pvalue > 0.001


def test_fixed_and_replayed_values():
    assert take(abm.Draws(2, rng=1), 3) == [2, 2, 2]
    assert take(abm.Draws.replay([3, 1]), 5) == [3, 1, 3, 1, 3]


@pytest.mark.parametrize("source", [[], [[1, 2]], "often", None])
def test_anything_else_is_refused(source):
    with pytest.raises(abm.InputError, match="SciPy distribution"):
        abm.Draws(source, rng=1)


def test_draws_wait_for_a_seed_and_start_again_from_one():
    draws = abm.Draws(stats.norm())
    with pytest.raises(abm.DefinitionError, match="no seed"):
        draws.next()
    draws.seed((1, "arrivals"))
    first = take(draws, 200)
    draws.seed((1, "services"))
    assert set(first).isdisjoint(take(draws, 200))
    assert first == take(abm.Draws(stats.norm(), (1, "arrivals")), 200)
