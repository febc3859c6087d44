"""With θ ~ N(0, 1) and y ~ N(θ, 1), what y should we expect, and what is the best guess at θ once we have it?

Variances add, so y has sd √2. The Bayes risk (mean squared error) is 1 for y, and ½ for the posterior mean, y / 2.
"""

from scipy import stats

import abm

prior = {"theta": stats.norm(0, 1)}


def observe(rng, theta):
    return rng.normal(theta, 1)


expected = abm.stats.prior_predictive(observe, prior, draws=20_000, rng=1)
print(expected, end="\n\n")

guesses = {"y": lambda y: y, "posterior mean": lambda y: y / 2}
risks = abm.stats.simulation_study(observe, guesses, truth="theta", prior=prior, replicates=5000, rng=1)
print(risks)

expected.plot(title="y, before any is seen").savefig("prior_predictive.png")
