from collections import Counter

import numpy as np
import pytest
from scipy import stats

import abm

TOY = [
    [0, 0.48, 0.40, 0.12, 0, 0, 0, 0, 0],
    [0.32, 0, 0.04, 0.02, 0.02, 0.40, 0.12, 0.07, 0.01],
    [0.05, 0.15, 0, 0.10, 0.05, 0.05, 0.04, 0.50, 0.01],
    [0, 0, 0, 0, 0.50, 0.02, 0.01, 0.24, 0.20],
    [0, 0, 0, 0.52, 0, 0.10, 0.05, 0.12, 0.21],
    [0, 0, 0, 0.32, 0.18, 0, 0.22, 0.16, 0.10],
]


def test_the_textbook_toy_is_refused_unless_normalised():
    with pytest.raises(abm.InputError, match=r"rows 3, 4 and 6 \(counting from 1\) sum to 0.95, 0.97 and 0.98"):
        abm.AbsorbingChain(TOY)
    chain = abm.AbsorbingChain(TOY, normalize=True, states=range(1, 10))
    assert chain.expected_steps()[1] == pytest.approx(3.70699, abs=5e-6)
    ends = chain.absorption_probabilities().loc[1].to_dict()
    assert ends == pytest.approx({7: 0.20644, 8: 0.55729, 9: 0.23628}, abs=5e-6)
    assert chain.expected_visits().loc[1].sum() == pytest.approx(3.70699, abs=5e-6)


def test_gamblers_ruin():
    matrix = (np.eye(11, k=1) + np.eye(11, k=-1)) / 2
    matrix[[0, 10]] = np.eye(11)[[0, 10]]
    chain, stake = abm.AbsorbingChain(matrix, rewards=2), np.arange(11)
    np.testing.assert_allclose(chain.expected_steps(), stake * (10 - stake), atol=1e-9)
    np.testing.assert_allclose(chain.expected_reward(), 2 * stake * (10 - stake), atol=1e-9)
    np.testing.assert_allclose(chain.absorption_probabilities()[10], stake / 10, atol=1e-12)


def test_fitting_keeps_each_reward_of_a_move():
    chain = abm.AbsorbingChain.from_counts(list("aaaa"), list("aaab"), [1, 1, 1, 1], rewards=[0, 1, 1, 0])
    assert chain.matrix.to_numpy().tolist() == [[0.75, 0.25], [0, 1]]
    np.testing.assert_allclose(chain.reward_distribution(6).loc["a"], stats.geom(1 / 3).pmf(np.arange(1, 8)))
    assert chain.expected_reward()["a"] == pytest.approx(2)


@pytest.mark.parametrize("state", [0, 1, 3])
def test_moves_follow_the_matrix(state):
    chain, stream = abm.AbsorbingChain(TOY, normalize=True), abm.Model(rng=1).random
    seen = Counter(chain.move(state, stream)[0] for _ in range(20_000))
    chances = chain.matrix.loc[state].loc[lambda row: row > 0]
    assert sorted(seen) == list(chances.index)
    assert stats.chisquare([seen[to] for to in chances.index], 20_000 * chances).pvalue > 0.001
    assert chain.move(8, stream) == (8, 0)
    with pytest.raises(IndexError):
        chain.move(-1, stream)


def test_a_chance_too_small_for_one_random_word():
    chain, stream = abm.AbsorbingChain([[0, 2.0**-34, 1 - 2.0**-34]]), abm.Model(rng=1).random
    words = stream._word
    taken = 0
    for _ in range(2000):
        lowest = iter([0])  # one word in 2**32, and the move should have a quarter of that
        stream._word = lambda lowest=lowest: next(lowest, words())
        taken += chain.move(0, stream)[0] == 1
    assert stats.binomtest(taken, 2000, 0.25).pvalue > 0.001


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        ([[1.5, -0.5]], {}, "negative chance in row 1"),
        ([[np.nan, 1]], {}, "missing or infinite"),
        ([[0, 1], [1]], {}, "rows of one length"),
        ([[1], [1]], {}, "no more rows"),
        ([[0, 0]], {"normalize": True}, "sum to 0"),
        ([[0, 1, 0], [1, 0, 0]], {"states": list("abc")}, "never reaches an absorbing state from rows a and b"),
        ([[0, 1]], {"states": ["a", "a"]}, "2 different labels"),
        ([[0, 1]], {"rewards": [1, 2, 3]}, "matrix's shape"),
        (np.ones((1, 2001)), {}, "2,000 states"),
    ],
)
def test_refusals(matrix, options, message):
    with pytest.raises(abm.InputError, match=message):
        abm.AbsorbingChain(matrix, **options)
