"""How much does the mean number of cases in 100 simulated counties vary from one sample to the next?

Monte Carlo answers by making many samples, which needs the true process. The bootstrap needs only one sample.
"""

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

import abm


def cases(rng, size):
    population = rng.poisson(10_000, size)
    democratic = rng.binomial(1, 0.5, size)
    mean = 0.05 + population / 50_000 + democratic / 10
    sd = 0.05 + population / 200_000 + democratic / 40
    prevalence = stats.truncnorm.rvs(-mean / sd, (1 - mean) / sd, mean, sd, random_state=rng)  # from 0 to 1
    return population * prevalence


many = abm.stats.monte_carlo(lambda rng, n: cases(rng, (n, 100)).mean(axis=1), 10_000, vectorized=True, rng=1)
one = abm.stats.bootstrap(cases(np.random.default_rng(2), 100), "mean", rng=3)
print(many, one, sep="\n\n")

figure = Figure(layout="constrained")
axes = figure.subplots()
axes.hist(many.draws, 50, density=True, alpha=0.5, label="10,000 fresh samples")
axes.hist(one.draws, 50, density=True, alpha=0.5, label="resamples of one sample")
axes.set(xlabel="mean cases a county", ylabel="density", title="The bootstrap finds the spread, not the centre")
axes.legend()
figure.savefig("counties.png")
