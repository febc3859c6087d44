"""Where does the likelihood of a line's intercept and slope peak? With normal errors, at least squares.

The likelihood of 10,000 simulated points is about e^-37,000, which no float can hold, so everything is done in logs.
"""

import numpy as np
from scipy import stats

import abm

rng = np.random.default_rng(1)
x = rng.normal(1, 2, 10_000)
y = 5 + 15 * x + rng.normal(0, 10, len(x))


def log_likelihood(intercept, slope):
    errors = (y - intercept - slope * x) / 10
    return -errors @ errors / 2 - len(y) * np.log(10 * np.sqrt(2 * np.pi))


flat = {"intercept": stats.uniform(-50, 100), "slope": stats.uniform(-50, 100)}
surface = abm.stats.grid_posterior(log_likelihood, flat)
least_squares = stats.linregress(x, y)
print(surface)
print(f"Least squares: intercept {least_squares.intercept:.4f}, slope {least_squares.slope:.4f}")

surface.plot(title="The likelihood of a line").savefig("likelihood_surface.png")
