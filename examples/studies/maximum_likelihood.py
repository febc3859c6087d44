"""Which parameters make the data most likely? First for a coin, and then for incomes, where the family is unknown too.

Usage: python maximum_likelihood.py [FILE with a column `income`]
"""

import sys

import numpy as np

import abm
from abm.tables import read_table

heads = [4, 3, 6, 3, 4, 3, 3, 2]  # in ten tosses each
coin = abm.stats.fit_distributions(heads, "binom", fixed={"n": 10})
print(coin.parameters, end="\n\n")

if len(sys.argv) > 1:
    incomes = read_table(sys.argv[1], ["income"], numbers=["income"])["income"]
else:
    print("No file was given, so these incomes are simulated.")
    incomes = np.random.default_rng(1).lognormal(10, 1, size=200)

fits = abm.stats.fit_distributions(incomes, ["lognorm", "norm"])
mu, sigma = np.log(fits["lognorm"].kwds["scale"]), fits["lognorm"].kwds["s"]
print(fits)
print(f"The log of income has mean {mu:.3f} and standard deviation {sigma:.3f}.")
fits.plot().savefig("maximum_likelihood.png")
