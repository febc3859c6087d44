"""Those who would do well anyway are more often treated. How wrong is the plain difference, and can it be mended?

Turn a dial with, say, `world = world.do(confounding=0)`.
"""

import numpy as np
import statsmodels.api as sm
from scipy import special, stats

import abm

SD = 1.2206  # of mu


def chance(mu, u, confounding):
    return 0.7 * special.ndtr(confounding * mu / SD - 1.5) + u / 10 + 0.1


world = abm.stats.DAG(
    {
        "tau": 1.0,  # the effect of treatment
        "noise": 1.0,
        "confounding": 1.0,
        "subgroup": 0.0,  # a further effect on those with x1 above 0
        "x1": stats.norm(),
        "x2": stats.norm(),
        "u": stats.uniform(),
        "mu": lambda x1, x2: 0.5 * np.cos(x1) - 1.2 * x2 + 1,
        "z": lambda mu, u, confounding, rng: rng.random() < chance(mu, u, confounding),
        "y": lambda mu, z, x1, tau, subgroup, noise, rng: rng.normal(mu + (tau + subgroup * (x1 > 0)) * z, noise * SD),
    },
    hidden=["mu", "u"],
)
print("Adjust for", *world.adjustment_sets("z", "y"))


def effect_of_z(rows, *covariates):
    fit = sm.OLS(rows.y.to_numpy(), np.column_stack([rows.z, np.ones(len(rows)), *covariates])).fit()
    return fit.params[0], fit.bse[0]


study = abm.stats.simulation_study(
    lambda rng, tau: world.do(tau=tau).sample(1000, rng),
    {"naive": effect_of_z, "adjusted": lambda rows: effect_of_z(rows, np.cos(rows.x1), rows.x2)},
    truth=lambda tau: tau + world.parameters["subgroup"] / 2,
    vary={"tau": [0.25, 0.5, 1, 2, 3, 5]},
    replicates=100,
    rng=1,
)
print(study)
study.plot(measures=["bias", "coverage"]).savefig("confounding.png")
