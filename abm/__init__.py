"""Agent-based models as plain Python classes, run interpreted or compiled with one history."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from abm.agent import Agent as Agent
    from abm.agentset import AgentSet as AgentSet
    from abm.arrays import model_array as model_array
    from abm.draws import Draws as Draws
    from abm.errors import CompileError as CompileError
    from abm.errors import DefinitionError as DefinitionError
    from abm.errors import FieldError as FieldError
    from abm.errors import InputError as InputError
    from abm.errors import InterpretedWarning as InterpretedWarning
    from abm.errors import ParameterError as ParameterError
    from abm.errors import RemovedAgentError as RemovedAgentError
    from abm.errors import SpaceError as SpaceError
    from abm.event_log import EventLog as EventLog
    from abm.experiments import LatinHypercube as LatinHypercube
    from abm.experiments import Morris as Morris
    from abm.experiments import Saltelli as Saltelli
    from abm.experiments import Sobol as Sobol
    from abm.experiments import experiment as experiment
    from abm.experiments import load_results as load_results
    from abm.loading import load_model as load_model
    from abm.markov import AbsorbingChain as AbsorbingChain
    from abm.model import Model as Model
    from abm.parameters import param as param
    from abm.particle import Particle as Particle
    from abm.reporters import reported as reported
    from abm.reporters import reporter as reporter
    from abm.schedulers.events import EventQueue as EventQueue
    from abm.schedulers.motion import Motion as Motion
    from abm.schedulers.motion import MotionError as MotionError
    from abm.schedulers.poisson import PoissonClocks as PoissonClocks
    from abm.schedulers.simultaneous import Simultaneous as Simultaneous
    from abm.schedulers.stepwise import RandomOrder as RandomOrder
    from abm.schedulers.stepwise import Sequential as Sequential
    from abm.schedulers.stepwise import Staged as Staged
    from abm.spaces.continuous import Continuous as Continuous
    from abm.spaces.grid import Grid as Grid
    from abm.spaces.network import Network as Network
    from abm.spaces.network_files import read_network as read_network
    from abm.spaces.open_space import OpenSpace as OpenSpace
    from abm.tables import read_table as read_table
    from abm.time_weighted import TimeWeighted as TimeWeighted
    from abm.waiting import WaitingLine as WaitingLine

# Imported on first use, so that `abm --help` does not wait for Mesa.
_HOMES = {
    "AbsorbingChain": "markov",
    "Agent": "agent",
    "AgentSet": "agentset",
    "CompileError": "errors",
    "Continuous": "spaces.continuous",
    "DefinitionError": "errors",
    "Draws": "draws",
    "EventLog": "event_log",
    "EventQueue": "schedulers.events",
    "FieldError": "errors",
    "Grid": "spaces.grid",
    "InputError": "errors",
    "InterpretedWarning": "errors",
    "LatinHypercube": "experiments",
    "Model": "model",
    "Morris": "experiments",
    "Motion": "schedulers.motion",
    "MotionError": "schedulers.motion",
    "Network": "spaces.network",
    "OpenSpace": "spaces.open_space",
    "ParameterError": "errors",
    "Particle": "particle",
    "PoissonClocks": "schedulers.poisson",
    "RandomOrder": "schedulers.stepwise",
    "RemovedAgentError": "errors",
    "Saltelli": "experiments",
    "Sequential": "schedulers.stepwise",
    "Simultaneous": "schedulers.simultaneous",
    "Sobol": "experiments",
    "SpaceError": "errors",
    "Staged": "schedulers.stepwise",
    "TimeWeighted": "time_weighted",
    "WaitingLine": "waiting",
    "experiment": "experiments",
    "load_model": "loading",
    "load_results": "experiments",
    "model_array": "arrays",
    "param": "parameters",
    "read_network": "spaces.network_files",
    "read_table": "tables",
    "reported": "reporters",
    "reporter": "reporters",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'abm' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"abm.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
