"""Does the share of heads settle down? And in ten tosses of a fair coin, how likely are six heads, or at most three?"""

from scipy import stats

import abm


def toss(rng):
    return {"fair coin": rng.random() < 0.5, "bent coin": rng.random() < 0.6}


def ten_tosses(rng, n):
    heads = rng.binomial(10, 0.5, size=n)
    return {"six heads": heads == 6, "at most three": heads <= 3}


shares = abm.stats.monte_carlo(toss, 10_000, rng=1)
chances = abm.stats.monte_carlo(ten_tosses, 1_000_000, vectorized=True, rng=1)
print(shares, chances, sep="\n\n")
print(f"Exactly: {stats.binom.pmf(6, 10, 0.5):.4f} and {stats.binom.cdf(3, 10, 0.5):.6f}")
shares.plot(truth={"fair coin": 0.5, "bent coin": 0.6}).savefig("coin_tosses.png")
