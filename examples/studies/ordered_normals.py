"""Three normal variables have means 0, 1 and 2, and unit variance. How often do they come out in that order?"""

import abm


def in_order(rng, n):
    x1, x2, x3 = rng.normal([0, 1, 2], 1, size=(n, 3)).T
    return (x1 < x2) & (x2 < x3)


# No count is given: it draws until the 95% interval reaches no further than 0.001 on each side.
chance = abm.stats.monte_carlo(in_order, precision=0.001, vectorized=True, rng=2)
print(chance)
chance.plot(truth=0.53615).savefig("ordered_normals.png")
