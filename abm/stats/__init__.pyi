from .report import Report as Report
from .simulation.study import SimulationStudy as SimulationStudy
from .simulation.study import simulation_study as simulation_study
