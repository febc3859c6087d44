"""Experiments: a model run over a design, many times, with the results stored and summarised."""

from abm.experiments.results import Results, load_results
from abm.experiments.sampling import LatinHypercube, Morris, Saltelli, Sobol
from abm.experiments.study import experiment

__all__ = ["LatinHypercube", "Morris", "Results", "Saltelli", "Sobol", "experiment", "load_results"]
