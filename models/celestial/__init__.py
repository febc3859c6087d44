"""Bodies that pull on one another by Newton's law, in AU, days and solar masses."""

from abm.models.celestial.model import Body, CelestialModel
from abm.models.celestial.reading import read_bodies
from abm.models.celestial.systems import G

__all__ = ["Body", "CelestialModel", "G", "read_bodies"]
