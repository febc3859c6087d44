"""Medics cure the zombies next to them.

abm run examples/medic.py --video medics.gif
"""

import abm
from abm.models.zombie import Person, State, ZombieModel


class Medic(Person):
    cured: int = 0

    def step(self) -> None:
        super().step()  # a medic can be bitten like anyone
        if self.state == State.HUMAN:
            for neighbor in self.neighbors():
                if neighbor.state == State.ZOMBIE and self.random.random() < self.model.cure:
                    neighbor.state = State.HUMAN
                    self.cured += 1


class Clinic(ZombieModel):
    medics: int = abm.param(2000, min=0, help="Humans who are medics")
    cure: float = abm.param(0.5, min=0, max=1, help="Chance of curing each zombie next door in a step")
    # A cure changes another agent, which a simultaneous step cannot.
    order: str = abm.param("random", choices=["random", "raster"], help="Who acts when, within a step")

    def setup(self) -> None:
        super().setup()
        humans = [person for person in self.agents if person.state == State.HUMAN]
        for person in self.random.sample(humans, min(self.medics, len(humans))):
            place = person.pos
            person.remove()
            Medic(self, pos=place)

    @abm.reporter
    def cures(self) -> int:
        """So far"""
        return int(self.column(Medic, "cured").sum())
