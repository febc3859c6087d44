"""What is π? It is the area of the unit disc, so throw points at the square around it and count the hits."""

import math

import abm


def in_disc(x, y):
    return x**2 + y**2 <= 1


square = [(-1, 1), (-1, 1)]
random = abm.stats.monte_carlo(in_disc, 2**20, over=square, vectorized=True, rng=1)
even = abm.stats.monte_carlo(in_disc, 2**20, over=square, vectorized=True, quasi=True, rng=1)
print(random, even, sep="\n\n")
print(f"Spreading the points evenly cuts the error {random.mcse / even.mcse:.0f} times.")
random.plot(truth=math.pi).savefig("pi.png")
