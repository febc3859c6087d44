import numpy as np
import pytest
from scipy import special, stats

from abm.errors import InputError
from abm.stats.bayes.grid import grid_posterior

UNIFORM = {"p": stats.uniform()}


def coin(p):
    return stats.bernoulli.logpmf([1, 0, 1], p)


def normal_terms(y, mean, sd=1.0):
    return -0.5 * ((y - mean) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi))


def test_marbles():
    fit = grid_posterior(lambda black: coin(black / 4), {"black": stats.randint(0, 5)})
    chances = fit.probabilities("black")
    assert chances["probability"].to_dict() == pytest.approx({0: 0, 1: 3 / 20, 2: 8 / 20, 3: 9 / 20, 4: 0})
    assert (chances["mcse"] == 0).all()
    assert fit.evidence == pytest.approx(1 / 16)
    assert not fit.notes


def test_a_prior_that_lists_its_values():
    bags = stats.rv_discrete(values=([0, 0.25, 0.5, 0.75, 1], [0.2] * 5))
    fit = grid_posterior(coin, {"p": bags})
    assert fit.weights == pytest.approx([0, 3 / 20, 8 / 20, 9 / 20, 0])
    assert fit.evidence == pytest.approx(1 / 16)


@pytest.mark.parametrize("options", [{}, {"vectorized": True}, {"grid": {"p": np.linspace(0, 1, 401)}}])
def test_coin(options):
    fit, exact = grid_posterior(coin, UNIFORM, **options), stats.beta(3, 2)
    assert fit.evidence == pytest.approx(1 / 12, rel=1e-4)
    assert [fit.mean["p"], fit.sd["p"]] == pytest.approx([exact.mean(), exact.std()], abs=1e-4)
    assert list(fit.interval().loc["p"]) == pytest.approx(exact.interval(0.9), abs=1e-4)
    assert fit.peak["p"] == pytest.approx(2 / 3, abs=0.002)
    assert "evidence 0.0833" in repr(fit)
    assert not fit.notes


def test_a_prior_with_an_infinite_density():
    fit = grid_posterior(lambda p: 5 * np.log1p(-p), {"p": stats.beta(0.5, 0.5)})
    assert fit.log_evidence == pytest.approx(special.betaln(0.5, 5.5) - special.betaln(0.5, 0.5), abs=1e-3)
    assert fit.mean["p"] == pytest.approx(0.5 / 6, abs=1e-3)


@pytest.mark.parametrize(("centre", "scale"), [(3, 1e6), (3, 1), (500, 1), (-500, 1)])
def test_finds_a_narrow_posterior_wherever_it_is(centre, scale):
    y = np.random.default_rng(1).normal(centre, 1, 10_000)
    n, squares = len(y), np.sum((y - y.mean()) ** 2)
    constant = -squares / 2 - n / 2 * np.log(2 * np.pi)
    fit = grid_posterior(lambda mu: constant - n * (mu - y.mean()) ** 2 / 2, {"mu": stats.norm(0, scale)})
    precision = n + scale**-2
    assert fit.mean["mu"] == pytest.approx(y.sum() / precision, abs=1e-5)
    assert fit.sd["mu"] == pytest.approx(precision**-0.5, rel=1e-3)
    of_mean = stats.norm(0, np.hypot(scale, n**-0.5)).logpdf(y.mean())
    assert fit.log_evidence == pytest.approx(constant + np.log(2 * np.pi / n) / 2 + of_mean, abs=1e-3)
    assert not fit.notes


@pytest.mark.parametrize("vague", [0.01, 0.001])
def test_vague_priors_on_a_scale(vague):
    fit = grid_posterior(lambda v: -5 * np.log(v) - 5 / v, {"v": stats.invgamma(vague, scale=vague)})
    assert fit.mean["v"] == pytest.approx(stats.invgamma(5 + vague, scale=5 + vague).mean(), rel=1e-3)
    fit = grid_posterior(lambda t: 5 * np.log(t) - 5 * t, {"t": stats.gamma(vague, scale=1 / vague)})
    assert fit.mean["t"] == pytest.approx(1, rel=1e-3)


def test_long_tails():
    fit = grid_posterior(lambda a: 0.0, {"a": stats.cauchy()})
    assert fit.evidence == pytest.approx(1)
    assert list(fit.interval().loc["a"]) == pytest.approx(stats.cauchy.interval(0.9), rel=0.01)


def test_two_sharp_modes_both_count():
    def two(a):
        return np.logaddexp(normal_terms(a, -3.0007, 0.002) + np.log(3), normal_terms(a, 2.0, 0.002))

    fit = grid_posterior(two, {"a": stats.uniform(-30, 70)}, points=5001, vectorized=True)
    assert fit.weights[fit.draws["a"] < 0].sum() == pytest.approx(0.75, abs=1e-3)


def test_an_endless_discrete_prior_beside_a_continuous_one():
    def likelihood(count, p):
        return normal_terms(80, count, 0.5) + coin(p).sum(axis=1, keepdims=True)

    fit = grid_posterior(likelihood, {"count": stats.poisson(3), **UNIFORM}, points=100, vectorized=True)
    counts = np.arange(200)
    joint = stats.poisson(3).logpmf(counts) + normal_terms(80, counts, 0.5)
    assert fit.draws["count"].dtype == np.int64
    assert list(fit.mean) == pytest.approx([special.softmax(joint) @ counts, 0.6], abs=1e-3)
    assert fit.log_evidence == pytest.approx(special.logsumexp(joint) - np.log(12), abs=1e-3)


def test_a_correlated_pair_and_a_ridge_too_thin_for_the_grid():
    def fit(width):
        prior = {"a": stats.norm(), "b": stats.norm()}
        return grid_posterior(lambda a, b: normal_terms(1, a + b, width), prior, vectorized=True)

    wide = fit(0.3)
    assert list(wide.mean) == pytest.approx([1 / 2.09] * 2, abs=1e-3)
    assert wide.evidence == pytest.approx(stats.norm(0, 2.09**0.5).pdf(1), rel=5e-3)
    assert not wide.notes
    assert "too coarse" in repr(fit(0.005))


def test_a_poor_choice_of_grid_is_said():
    assert "cut off" in grid_posterior(coin, UNIFORM, grid={"p": np.linspace(0, 0.7, 50)}).notes[0]
    assert "finer grid" in grid_posterior(coin, UNIFORM, grid={"p": [0, 0.5, 1]}).notes[0]


def test_predictions():
    tosses = grid_posterior(coin, UNIFORM, vectorized=True).predict(lambda rng, p: rng.random() < p, rng=1)
    assert tosses.mean["outcome"] == pytest.approx(0.6, abs=3 * tosses.mcse["outcome"])


@pytest.mark.parametrize(
    ("likelihood", "prior", "options", "message"),
    [
        (lambda q: 0, UNIFORM, {}, r"a function of \(p\)"),
        (lambda p: None, UNIFORM, {}, "must return a number"),
        (lambda p: [0, np.nan], UNIFORM, {}, "is nan at p="),
        (lambda p: np.log(np.prod(np.full(2000, p / 2))), UNIFORM, {}, "add up logs"),
        (lambda p: coin(p).sum(), UNIFORM, {"vectorized": True}, "a row for each point"),
        (coin, UNIFORM, {"grid": {"pp": [0, 1]}}, "did you mean 'p'"),
        (coin, UNIFORM, {"grid": {"p": [2, 3]}}, "too few values"),
        (coin, UNIFORM, {"grid": 100}, "use points"),
        (coin, {"p": stats.randint(0, 10**12)}, {}, "the limit is"),
        (lambda **_: 0, dict.fromkeys("abc", stats.norm()), {"points": 1000}, "the limit is"),
        (lambda **_: 0, dict.fromkeys("abcde", stats.norm()), {}, "too many for a grid"),
    ],
)
def test_bad_input(likelihood, prior, options, message):
    with pytest.raises(InputError, match=message):
        grid_posterior(likelihood, prior, **options)
