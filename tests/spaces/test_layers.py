import pickle

import numpy as np
import pytest
from support import run_both

import abm
from abm.visualizations import grid_image


class Grazer(abm.Agent):
    eaten: float = 0.0

    def step(self):
        self.move_to_adjacent()
        self.eaten += self.model.space.grass[self.pos]
        self.model.space.grass[self.pos] = 0


class Meadow(abm.Model):
    def setup(self):
        self.space = abm.Grid(6, 4)
        self.grass = self.space.add_layer("grass", 1.0)
        self.space.scatter(Grazer.create_agents(self, 3))
        self.schedule = abm.RandomOrder()


def test_rules_read_and_write_a_layer_which_survives_pickling():
    model = pickle.loads(pickle.dumps(run_both(Meadow)))
    model.run_for(3)
    assert model.space.layers["grass"] is model.grass
    assert 0 < model.column(Grazer, "eaten").sum() == 24 - model.grass.sum()


@pytest.mark.parametrize("capacity", [None, 1, 2])
def test_scatter_keeps_to_a_mask(capacity):
    model = abm.Model(rng=1)
    model.space = abm.Grid(5, 5, capacity=capacity)
    model.space.scatter(Grazer.create_agents(model, 5), where=np.eye(5, dtype=bool))
    assert np.trace(model.space.counts()) == 5
    with pytest.raises(abm.SpaceError, match="room for 0"):
        model.space.scatter(Grazer(model), where=False)


def test_pictures_show_a_number_in_grey_and_a_mask_paler():
    model = abm.Model()
    model.space = abm.Grid(1, 4, matrix=True)
    model.space.add_layer("altitude", [[0, 9, 9, 9]])
    model.space.add_layer("shore", [[False, False, True, False]])
    low, high, shore, same = grid_image(model)[0, :, 0]
    assert high == same < shore < low


@pytest.mark.parametrize(("name", "values"), [("width", 0), ("two words", 0), ("soil", np.ones((2, 2))), ("soil", "x")])
def test_a_bad_layer_is_refused(name, values):
    with pytest.raises(abm.InputError, match=name):
        abm.Grid(3, 3).add_layer(name, values)
