import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from abm.errors import InputError
from abm.stats import prior_predictive, simulate_coefficients

UNIFORM = {"p": stats.uniform()}


def test_a_uniform_coin_makes_every_count_equally_likely():
    found = prior_predictive(lambda rng, p: rng.binomial(4, p), UNIFORM, draws=5000, rng=1)
    assert stats.chisquare(found.draws["outcome"].value_counts()).pvalue > 0.01
    assert found.mean["outcome"] == pytest.approx(2, abs=3 * found.mcse["outcome"])
    assert found.draws["outcome"].corr(found.parameters["p"]) == pytest.approx((2 / 3) ** 0.5, abs=0.02)


def test_the_recorded_seed_replays():
    def run(rng):
        return prior_predictive(lambda rng, n: rng.random(3) * len(range(n)), {"n": stats.poisson(9)}, draws=5, rng=rng)

    first = run(None)
    assert first.draws.equals(run(first.seed).draws)


@pytest.mark.parametrize(
    ("shaped", "labels"),
    [
        (lambda p: [p, -p], [0, 1]),
        (lambda p: {"a": p, "b": -p}, ["a", "b"]),
        (lambda p: pd.Series([p, -p], [5, 7]), [5, 7]),
        (lambda p: np.array([[p], [-p]]), [(0, 0), (1, 0)]),
        (lambda p: pd.DataFrame({"a": [p], "b": [-p]}), [(0, "a"), (0, "b")]),
    ],
)
def test_outcomes_keep_their_labels(shaped, labels):
    found = prior_predictive(lambda rng, p: shaped(p), UNIFORM, draws=5, rng=1)
    assert list(found.summary().index) == labels
    assert found.draws[labels[1]].tolist() == (-found.parameters["p"]).tolist()


def test_missing_outcomes_are_said():
    found = prior_predictive(lambda rng, p: p if p < 0.5 else np.nan, UNIFORM, draws=100, rng=1)
    assert f"{(found.parameters['p'] >= 0.5).sum()} of 100 draws hold NaN" in repr(found)


@pytest.mark.parametrize(
    ("simulate", "options", "message"),
    [
        (lambda p: p, {}, r"a function of \(rng, p\)"),
        (lambda rng, p: "heads", {}, "must return a number"),
        (lambda rng, p: np.ones(rng.integers(1, 9)), {}, "the same quantities"),
        (lambda rng, p: {"a" if p < 0.5 else "b": 1}, {}, "the same quantities"),
        (lambda rng, p: np.ones(100_000), {}, "pass the limit"),
        (lambda rng, p: p, {"level": 90}, "level must be"),
    ],
)
def test_bad_input(simulate, options, message):
    with pytest.raises(InputError, match=message):
        prior_predictive(simulate, UNIFORM, rng=1, **options)


class TestFigures:
    coefficients = simulate_coefficients({"const": 1, "x": 2, "$_$": 3}, np.eye(3), draws=50, rng=1)

    def test_intervals_with_names_as_text(self):
        figure = self.coefficients.plot(observed=[1, 2, 3])
        figure.savefig(io.BytesIO())
        ends = [segment[:, 0] for segment in figure.axes[0].collections[0].get_segments()]
        assert np.array_equal(ends, self.coefficients.summary()[["low", "high"]])

    def test_a_band_for_each_group(self):
        (ax,) = self.coefficients.predict({"$_$": [0, 1], "x": range(6)}).plot().axes
        assert ax.get_xlabel() == "x"
        assert [list(line.get_ydata()) for line in ax.lines] == [list(range(1, 13, 2)), list(range(4, 16, 2))]

    def test_bands_along_given_values(self):
        found = prior_predictive(lambda rng, p: [3, 1, 2], UNIFORM, draws=5, rng=1)
        assert found.plot(x=[30, 10, 20]).axes[0].lines[0].get_xydata().tolist() == [[10, 1], [20, 2], [30, 3]]
        with pytest.raises(InputError, match="a value for each of the 3"):
            found.plot(x=[1, 2])
        with pytest.raises(InputError, match="no variable 'age'"):
            found.plot(x="age")

    def test_a_bar_for_each_whole_number(self):
        found = prior_predictive(lambda rng, p: p < 0.25, UNIFORM, draws=100, rng=1)
        heights, edges, _ = found.plot(observed=1).axes[0].patches[0].get_data()
        assert list(edges) == [-0.5, 0.5, 1.5]
        assert heights[1] == pytest.approx(found.mean["outcome"])
