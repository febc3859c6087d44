"""Does least squares survive related covariates, lopsided noise, and noise that grows with a covariate?

Its intervals survive all but the last, which needs robust standard errors. The intercept takes up the noise's mean.
"""

import numpy as np
import statsmodels.api as sm

import abm


def noise(rng, n):
    part = rng.choice(3, size=n, p=[0.1, 0.6, 0.3])
    return rng.normal(np.take([-3, 0, 8], part), np.take([2, 1, 4], part))  # whose mean is 2.1


def generate(rng, spread, n=500):
    x = (np.repeat(rng.normal(size=(n, 4)), 2, axis=1) + rng.normal(size=(n, 8))) / np.sqrt(2)  # two to a factor
    error = 2.1 + (noise(rng, n) - 2.1) * (abs(x[:, 0]) if spread == "grows with x1" else 1)
    y = x[:, 0] + 3 * x[:, 1] + 0.5 * x[:, 6] * x[:, 7] + error
    return y, np.column_stack([np.ones(n), x, x[:, 6] * x[:, 7]])


def slope_of_x1(data, errors="nonrobust"):
    fit = sm.OLS(*data).fit(cov_type=errors)
    return fit.params[1], fit.bse[1]


def held_out_error(rng):
    found = {}
    for spread in SPREADS:
        fit, (y, x) = sm.OLS(*generate(rng, spread)).fit(), generate(rng, spread)
        found[spread] = np.sqrt(np.mean((y - fit.predict(x)) ** 2))
    return found


SPREADS = ["constant", "grows with x1"]
estimators = {"usual": slope_of_x1, "robust": lambda data: slope_of_x1(data, "HC3")}
mean_noise = abm.stats.monte_carlo(noise, 1_000_000, vectorized=True, rng=1)
study = abm.stats.simulation_study(generate, estimators, truth=1, vary={"spread": SPREADS}, replicates=400, rng=1)
held_out = abm.stats.monte_carlo(held_out_error, 100, rng=1)
print("The noise", mean_noise, "\nThe slope of x1", study, "\nRMSE on fresh rows", held_out, sep="\n")
study.plot(measures=["coverage", "width"]).savefig("regression_under_stress.png")
