"""A coin of unknown bias comes up heads, tails, heads. What is its chance of heads?

From a uniform prior the answer is Beta(3, 2). Here it is found on a grid, and again with no likelihood at all: toss
many imagined coins, and keep those that fell the same way.
"""

import numpy as np
from scipy import stats

import abm

SEEN = np.array([1, 0, 1])  # 1 is heads
prior = {"chance": stats.uniform(0, 1)}


def log_likelihood(chance):
    return np.log(np.where(SEEN, chance, 1 - chance))


def toss_three(rng, chance):
    return rng.random(3) < chance


exact = abm.stats.grid_posterior(log_likelihood, prior)
fit = abm.stats.rejection_abc(toss_three, prior, SEEN, tolerance=0, budget=20_000, rng=1)
print(exact, fit, sep="\n\n")

figure = fit.plot(show="posterior", title="A coin seen to fall heads, tails, heads")
chances = np.linspace(0, 1, 200)
figure.axes[0].plot(chances, stats.beta(3, 2).pdf(chances), "--", color="black", label="Beta(3, 2)")
figure.axes[0].legend(frameon=False)
figure.savefig("coin_posterior.png")
