"""Colours that a model chooses."""

import pytest
from support import model_of

import abm
from abm.visualizations import Coloring, grid_image


class Tree(abm.Agent):
    state: str = "burnt"


class Wolf(abm.Agent):
    pass


def test_values_and_classes_take_the_models_colours():
    model = model_of(Tree, Wolf, color_by="state", palette={"burnt": "black", Wolf: "red"})(rng=1)
    coloring = Coloring(model)
    shown = set(map(tuple, grid_image(model, coloring).reshape(-1, 4).tolist()))
    assert (coloring.legend["burnt"], coloring.legend["Wolf"]) == ("#000000", "#ff0000")
    assert {(0, 0, 0, 255), (255, 0, 0, 255)} < shown


def test_a_bad_colour_is_refused():
    with pytest.raises(abm.InputError, match="blak"):
        Coloring(model_of(Tree, palette={"burnt": "blak"})(rng=1))
