import collections
import itertools
import pickle

import numpy as np
import pytest
from scipy import stats
from support import compiled

import abm
from abm.randomness import LANES, WORDS, Random

N = 20_000


def test_both_engines_draw_numpys_sfc64():
    def words(random):
        return [random._word() for _ in range(2 * WORDS)]

    state = np.frombuffer(Random(5).getstate()[0], np.uint64).reshape(4, LANES)
    lanes = []
    for lane in state.T:
        generator = np.random.SFC64()
        generator.state = {**generator.state, "state": {"state": lane}}
        lanes.append(generator.random_raw(WORDS // LANES))
    expected = np.stack(lanes, axis=1).ravel().view(np.uint32).reshape(2, WORDS)[:, ::-1].ravel().tolist()
    assert words(Random(5)) == expected
    assert compiled(words)(Random(5)) == expected


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        (lambda r: r.random(), stats.uniform()),
        (lambda r: r.gauss(1, 2), stats.norm(1, 2)),
        (lambda r: r.expovariate(4), stats.expon(scale=0.25)),
        (lambda r: r.triangular(1, 5, 2), stats.triang(0.25, 1, 4)),
        (lambda r: r.randrange(3 * 2**29), stats.uniform(0, 3 * 2**29)),
        (lambda r: r.randrange(3 * 2**70) / 2**70, stats.uniform(0, 3)),
    ],
)
def test_distributions(draw, law):
    random = Random(1)
    assert stats.kstest([draw(random) for _ in range(N)], law.cdf).pvalue > 0.001


def test_bounded_draws_have_no_bias_where_plain_scaling_would():
    # Scaled without rejection, a third of these values would come half as often again as the rest.
    random, bound = Random(1), 3 * 2**29
    many = np.zeros(N, np.int32)
    random._many_below(bound, many.data, N)
    for drawn in many, np.array([random.randrange(bound) for _ in range(N)]):
        assert stats.chisquare(np.bincount(drawn % 3)).pvalue > 0.001


def shuffled(random):
    items = [0, 1, 2, 3]
    random.shuffle(items)
    return items


@pytest.mark.parametrize(
    ("draw", "outcomes"),
    [
        (shuffled, itertools.permutations(range(4))),
        (lambda r: r.sample(range(5), 2), itertools.permutations(range(5), 2)),
        (lambda r: r.sample(range(4), 3), itertools.permutations(range(4), 3)),
        (lambda r: [r.randrange(9, 0, -4), r.randint(1, 2)], itertools.product((9, 5, 1), (1, 2))),
    ],
)
def test_every_outcome_is_equally_likely(draw, outcomes):
    random = Random(2)
    counts = collections.Counter(tuple(draw(random)) for _ in range(N))
    assert set(counts) == set(outcomes)
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_weighted_choices():
    counts = collections.Counter(Random(3).choices("abcd", [1, 0, 3, 0], k=N))
    assert set(counts) == {"a", "c"}
    assert stats.binomtest(counts["a"], N, 0.25).pvalue > 0.001


def test_state_survives_pickling_and_reset_restarts():
    model = abm.Model(rng=4)
    first = [model.random.random(), model.rng.random()]
    twin = pickle.loads(pickle.dumps(model.random))
    assert [twin.random() for _ in range(3000)] == [model.random.random() for _ in range(3000)]
    model.reset_rng()
    assert [model.random.random(), model.rng.random()] == first
