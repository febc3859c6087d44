"""If y = 5 + 15x + noise, how well does least squares find the line, and does it know how well?

In theory the slope's standard deviation is 10 / (2 √10,000) = 0.05, and the intercept's is 10 / √10,000 = 0.1.
"""

from scipy import stats

import abm


def generate(rng, n):
    x = rng.normal(0, 2, n)
    return x, 5 + 15 * x + rng.normal(0, 10, n)


def least_squares(data):
    fit = stats.linregress(*data)
    return {"intercept": (fit.intercept, fit.intercept_stderr), "slope": (fit.slope, fit.stderr)}


study = abm.stats.simulation_study(
    generate, least_squares, truth={"intercept": 5, "slope": 15}, fixed={"n": 10_000}, replicates=1000, rng=1
)
print(study)
study.plot(measures=["bias", "empirical_se", "coverage"]).savefig("straight_line.png")
