"""Does authoritarianism go with social dominance (sdo) more strongly among college graduates?

Give the path of Christopher Weber's protest survey, as CSV; without one, like data are simulated.
"""

import sys

import numpy as np
import pandas as pd
from scipy import stats

import abm


def line(x, college, intercept, slope, college_shift, college_slope):
    return intercept + slope * x + college * (college_shift + college_slope * x)


if len(sys.argv) > 1:
    survey = pd.read_csv(sys.argv[1]).dropna(subset=["sdo", "authoritarianism", "educ"])
    y, x = stats.zscore(survey[["sdo", "authoritarianism"]].to_numpy()).T
    college = survey["educ"].isin(["4-year", "Post-grad"]).to_numpy(float)
else:
    print("No file was given, so the data are simulated.")
    rng = np.random.default_rng(1)
    x, college = rng.normal(size=3600), rng.binomial(1, 0.31, 3600).astype(float)
    y = rng.normal(line(x, college, 0.04, 0.26, -0.08, 0.11), 0.95)


def log_likelihood(sigma, **coefficients):
    errors = (y - line(x, college, **coefficients)) / sigma
    return -errors @ errors / 2 - len(y) * np.log(sigma)  # normal, less a constant


prior = {name: stats.norm(0, 10) for name in ["intercept", "slope", "college_shift", "college_slope"]}
posterior = abm.stats.sample_posterior(log_likelihood, prior | {"sigma": stats.uniform(0, 10)}, rng=1)
print(posterior)

cases = pd.MultiIndex.from_product([np.linspace(-1.5, 1.5, 13), [0, 1]], names=["authoritarianism", "college"])
new_x, new_college = cases.to_frame().to_numpy().T


def mean_sdo(rng, sigma, **coefficients):
    return pd.Series(line(new_x, new_college, **coefficients), cases)


def one_persons_sdo(rng, sigma, **coefficients):
    return pd.Series(rng.normal(line(new_x, new_college, **coefficients), sigma), cases)


means, people = posterior.predict(mean_sdo, rng=1), posterior.predict(one_persons_sdo, rng=1)
means.plot(outer=people, title="Standardised sdo: the group's mean, and one person").savefig("bayesian_regression.png")
