"""A spacecraft spirals out from the Earth's orbit under a gentle, steady thrust.

abm run examples/spacecraft.py --until 1200 --plot spacecraft.png
"""

import math

import abm
from abm.models.celestial import Body, CelestialModel, G


class Spacecraft(Body):
    thrust: float = 0.0
    cutoff: float = 0.0

    def acceleration(self) -> tuple[float, float, float]:
        if self.model.time >= self.cutoff:
            return 0.0, 0.0, 0.0
        push = self.thrust / math.sqrt(self.vx * self.vx + self.vy * self.vy + self.vz * self.vz)
        return push * self.vx, push * self.vy, push * self.vz


class Voyage(CelestialModel):
    bodies = "circular"
    thrust: float = abm.param(4e-6, help="Acceleration along the craft's path, in AU a day a day")
    burn: float = abm.param(800.0, min=0, help="Days until the engine stops")

    def setup(self) -> None:
        super().setup()
        self.craft = Spacecraft(self, name="craft", x=-1, vy=-math.sqrt(G), thrust=self.thrust, cutoff=self.burn)

    @abm.reporter
    def distance(self) -> float:
        """From the Sun, in AU"""
        return math.dist(self.craft.pos, self.body("sun").pos)
