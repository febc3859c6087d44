from .bayes.coefficients import Coefficients as Coefficients
from .bayes.coefficients import simulate_coefficients as simulate_coefficients
from .bayes.grid import GridPosterior as GridPosterior
from .bayes.grid import grid_posterior as grid_posterior
from .bayes.mcmc import SampledPosterior as SampledPosterior
from .bayes.mcmc import sample_posterior as sample_posterior
from .bayes.predictive import Predictive as Predictive
from .bayes.predictive import prior_predictive as prior_predictive
from .bayes.simulated import Simulated as Simulated
from .report import Report as Report
<<<<<<< Updated upstream
from .resampling.bootstrapping import bootstrap as bootstrap
from .resampling.jackknifing import Jackknife as Jackknife
from .resampling.jackknifing import jackknife as jackknife
from .resampling.permuting import PermutationTest as PermutationTest
from .resampling.permuting import permutation_test as permutation_test
from .resampling.results import Bootstrap as Bootstrap
from .resampling.validating import CrossValidation as CrossValidation
from .resampling.validating import cross_validate as cross_validate
=======
from .simulation.dag import DAG as DAG
from .simulation.estimate import MonteCarlo as MonteCarlo
from .simulation.fitting import DistributionFits as DistributionFits
from .simulation.fitting import fit_distributions as fit_distributions
from .simulation.monte_carlo import monte_carlo as monte_carlo
>>>>>>> Stashed changes
from .simulation.study import SimulationStudy as SimulationStudy
from .simulation.study import simulation_study as simulation_study
