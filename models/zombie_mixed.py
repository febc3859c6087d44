"""A well-mixed zombie outbreak in continuous time, and the equations that it approaches."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import abm
from abm.models.zombie import Mortal, Outbreak, State


class Citizen(Mortal):
    """A human is bitten at rate alpha for each zombie, and dies at rate beta."""

    model: MixedZombieModel

    @property
    def hazard(self) -> float:
        """The rate at which anything befalls this citizen."""
        return self.model.bite_rate() + self.model.beta if self.state == State.HUMAN else 0.0

    def step(self) -> None:
        bitten = self.random.random() * self.hazard < self.model.bite_rate()
        self.become(State.ZOMBIE if bitten else State.DEAD)

    def become(self, state: State) -> None:
        """Change state, and keep the model's tallies."""
        model = self.model
        model.alive += (state == State.HUMAN) - (self.state == State.HUMAN)
        model.undead += (state == State.ZOMBIE) - (self.state == State.ZOMBIE)
        self.state = state
        model.running = model.can_change()


class MixedZombieModel(Outbreak):
    """Everyone meets everyone. Agents approach dH/dt = -alpha H Z - beta H, dZ/dt = alpha H Z."""

    initial_humans: int = abm.param(99, min=0, max=10**8, help="Humans at the start")
    initial_zombies: int = abm.param(1, min=0, max=10**8, help="Zombies at the start")
    alpha: float = abm.param(0.01, min=0, max=1e6, help="Rate at which each zombie bites each human")
    beta: float = abm.param(0.1, min=0, max=1e6, help="Rate at which a human dies of other causes")

    horizon = 30.0
    citizen_class: ClassVar[type[Citizen]] = Citizen
    alive: int = 0
    undead: int = 0

    def setup(self) -> None:
        self.alive, self.undead = self.initial_humans, self.initial_zombies
        abm.require_memory(self.alive + self.undead, "citizens", bytes_each=30)
        self.citizen_class.create_agents(self, self.alive)
        self.citizen_class.create_agents(self, self.undead, state=State.ZOMBIE)
        self.schedule = abm.PoissonClocks(Citizen, rate="hazard", max_rate=self.greatest_hazard() or 1.0)
        self.running = self.can_change()

    def bite_rate(self) -> float:
        return self.alpha * self.undead

    def greatest_hazard(self) -> float:
        return self.alpha * (self.alive + self.undead if self.undead else 0) + self.beta

    def can_change(self) -> bool:
        return self.alive > 0 and self.bite_rate() + self.beta > 0

    def equations(self, times: ArrayLike) -> pd.DataFrame:
        """`humans` and `zombies` at these times, by the differential equations."""
        from scipy.integrate import solve_ivp

        def slopes(time: float, counts: Any) -> list[float]:
            humans, zombies = counts
            bites = self.alpha * humans * zombies
            return [-bites - self.beta * humans, bites]

        index = pd.Index(np.ravel(np.asarray(times, float)), name="time")
        if not len(index) or not np.all((index >= 0) & np.isfinite(index)):
            raise abm.InputError("the equations need one or more times, each finite and 0 or more")
        start = [float(self.initial_humans), float(self.initial_zombies)]
        solved = solve_ivp(slopes, (0, index.max() or 1), start, "LSODA", dense_output=True, rtol=1e-10, atol=1e-10)
        assert solved.sol is not None
        return pd.DataFrame(solved.sol(index).T.clip(0), index, ["humans", "zombies"])
