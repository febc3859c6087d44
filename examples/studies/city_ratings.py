"""Which city rates its restaurants best? The ratings are simulated, in half points from 1 to 5.

With so few possible values, the median of a resample is nearly always one of two or three numbers.
"""

import numpy as np
import pandas as pd

import abm

rng = np.random.default_rng(1)
cities = {"Avon": (69, 3.8), "Brill": (150, 3.5), "Corby": (400, 3.25)}  # the number of ratings, and their centre
ratings = pd.concat(
    pd.DataFrame({"city": city, "rating": (np.round(2 * rng.normal(centre, 0.7, count)) / 2).clip(1, 5)})
    for city, (count, centre) in cities.items()
)

means = abm.stats.bootstrap(ratings, "mean", by="city", rng=1)
medians = abm.stats.bootstrap(ratings, "median", by="city", rng=1)
print("The ratings are simulated.", means, medians, sep="\n\n")

# A bootstrap only redraws what was seen, and a small sample may lack a rare rating altogether.
missed = np.mean(rng.binomial(69, 0.05, size=1_000_000) == 0)
print(f"\n69 ratings miss a value that 5% would give with chance {missed:.3f}; in theory {0.95**69:.3f}.")

medians.plot(title="Bootstrap of the median rating (simulated data)").savefig("city_ratings.png")
