"""How much does a survey's VIOLENT condition change the chance that the answer `violent` is above 3?

A logit's coefficients are log odds. Simulating them turns the fit into a difference of probabilities, with an interval.
Give the path of Christopher Weber's protest survey, as CSV; without one, like data are simulated.
"""

import sys

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

import abm

if len(sys.argv) > 1:
    survey = pd.read_csv(sys.argv[1])
    survey["agrees"] = (survey["violent"] > 3).astype(int)
else:
    print("No file was given, so the data are simulated.")
    rng = np.random.default_rng(1)
    survey = pd.DataFrame({"VIOLENT": rng.integers(0, 2, 3600)})
    survey["agrees"] = rng.binomial(1, np.where(survey["VIOLENT"], 0.29, 0.415))

fit = smf.logit("agrees ~ VIOLENT", survey).fit(disp=False)
coefficients = abm.stats.simulate_coefficients(fit, rng=1)
chances = coefficients.predict({"VIOLENT": [0, 1]})
difference = coefficients.first_difference("VIOLENT", 0, 1)
print(coefficients, chances, difference, sep="\n\n")

difference.plot(title="Change in the chance of an answer above 3").savefig("protest_logit.png")
