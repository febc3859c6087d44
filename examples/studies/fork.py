"""Education raises wealth and lowers conservatism. What does a regression of conservatism on wealth then find?

The true slope, plus education's effect times the slope of education on wealth: the omitted-variable formula.
"""

import numpy as np
import statsmodels.api as sm
from scipy import stats

import abm

world = abm.stats.DAG(
    {
        "education": stats.bernoulli(0.3),
        "wealth": lambda education, rng: 2 * education + rng.normal(),
        "conservatism": lambda education, wealth, rng: 0.3 * wealth - 1.5 * education + rng.normal(),
    }
)
true_slope = world.effect("wealth", "conservatism", rng=1).estimate
variance = 0.3 * 0.7  # of education
formula = -1.5 * (2 * variance) / (2**2 * variance + 1)
print(f"The true slope is {true_slope:.2f}, and the formula gives a bias of {formula:.3f}.")
print("Adjust for", *world.adjustment_sets("wealth", "conservatism"))


def slope(rows, *covariates):
    fit = sm.OLS(rows.conservatism.to_numpy(), np.column_stack([rows.wealth, np.ones(len(rows)), *covariates])).fit()
    return fit.params[0], fit.bse[0]


estimators = {"unadjusted": slope, "adjusted": lambda rows: slope(rows, rows.education)}
study = abm.stats.simulation_study(lambda rng: world.sample(1000, rng), estimators, true_slope, replicates=300, rng=1)
print(study)
study.plot(measures=["bias", "coverage"]).savefig("fork.png")
