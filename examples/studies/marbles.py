"""A bag holds four marbles, each black or white. Three draws, each put back, give black, white, black.

How many are black? Count the ways, or draw from many imagined bags and keep those that gave the same.
"""

import numpy as np
from scipy import stats

import abm

SEEN = np.array([1, 0, 1])  # 1 is black
prior = {"black": stats.randint(0, 5)}


def log_likelihood(black):
    return stats.bernoulli(black / 4).logpmf(SEEN)


def draw_three(rng, black):
    return rng.integers(4, size=3) < black


exact = abm.stats.grid_posterior(log_likelihood, prior)
fit = abm.stats.rejection_abc(draw_three, prior, SEEN, tolerance=0, budget=20_000, rng=1)

table = fit.probabilities("black").reindex(range(5), fill_value=0)
table["exact"] = exact.probabilities("black")["probability"]
print(table.round(4))
print(f"Evidence: {fit.evidence:.4f} ± {fit.evidence_error:.4f} by simulation, and {exact.evidence:.4f} exactly.")

figure = fit.plot(show="posterior", title="Black marbles in a bag of four")
figure.axes[0].plot(table["exact"], "o", color="black", label="exact", clip_on=False)
figure.axes[0].legend(frameon=False)
figure.savefig("marbles.png")
