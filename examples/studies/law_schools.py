"""How well do 15 law schools pin down the correlation of admission scores and grades (Efron and Tibshirani)?

    python law_schools.py [FILE]

FILE has the columns LSAT and GPA. Without it, 15 like schools are simulated.
"""

import sys

import numpy as np
import pandas as pd

import abm

if len(sys.argv) > 1:
    schools = abm.read_table(sys.argv[1], ["LSAT", "GPA"], numbers=["LSAT", "GPA"])
else:
    print("No file was given, so the schools are simulated.")
    scores = np.random.default_rng(1).multivariate_normal([600, 3.1], [[1750, 7.9], [7.9, 0.059]], size=15)
    schools = pd.DataFrame(scores, columns=["LSAT", "GPA"])

# Whole rows are drawn, so each school keeps its pair of numbers.
fit = abm.stats.bootstrap(schools, "correlation", level=0.9, resamples=199_999, rng=1)
print(fit)
fit.plot().savefig("law_schools.png")
