"""Schelling, flocking and wolf-sheep: the models on which frameworks are compared."""

import numpy as np
import pytest
from mesa_field import MesaFlockingModel, MesaSchellingModel, MesaWolfSheepModel
from scipy import ndimage, stats
from support import run_both

import abm
from abm.models.flocking import Bird, FlockingModel
from abm.models.schelling import Household, SchellingModel
from abm.models.wolf_sheep import Sheep, Wolf, WolfSheepModel
from abm.visualizations import Coloring

TOWN = {"size": 12, "population": 110, "radius": 2, "min_same": 9}
SKY = {"size": 12, "population": 15, "sight": 4.0}
FIELD = {"size": 8, "sheep": 30, "wolves": 10, "regrowth": 5, "sheep_fertility": 0.3, "wolf_fertility": 0.1}


def finals(cls, steps, runs, **parameters):
    """Each reporter's last value, in each of some runs."""
    models = [cls(**parameters, rng=seed, engine="compiled", collect_every=None) for seed in range(runs)]
    for model in models:
        model.run_for(steps)
    return {name: np.array([getattr(model, name)() for model in models]) for name in cls.reporters}


@pytest.mark.parametrize(("cls", "parameters"), [(SchellingModel, TOWN), (FlockingModel, SKY), (WolfSheepModel, FIELD)])
def test_one_history(cls, parameters):
    run_both(cls, 15, **parameters)


@pytest.mark.parametrize(
    ("cls", "peer", "parameters", "steps"),
    [
        (SchellingModel, MesaSchellingModel, TOWN, 3),
        (FlockingModel, MesaFlockingModel, SKY, 25),
        (WolfSheepModel, MesaWolfSheepModel, FIELD, 12),
    ],
)
def test_outcomes_agree_with_plain_mesa(cls, peer, parameters, steps):
    theirs = [peer(**parameters, rng=seed) for seed in range(40)]
    for model in theirs:
        for _ in range(steps):
            model.step()
    for name, ours in finals(cls, steps, 200, **parameters).items():
        assert stats.ttest_ind(ours, [getattr(model, name)() for model in theirs], equal_var=False).pvalue > 0.001


def test_the_reference_outcomes():
    assert finals(SchellingModel, 20, 40)["happy"].mean() == pytest.approx(0.998, abs=0.0015)
    alignment = finals(FlockingModel, 100, 60)["alignment"]
    assert (alignment.mean(), alignment.std()) == pytest.approx((0.22, 0.10), abs=0.05)
    large = {"size": 100, "sheep": 1000, "wolves": 500, "regrowth": 10, "sheep_fertility": 0.4, "wolf_fertility": 0.2}
    animals, error = finals(WolfSheepModel, 100, 12, **large), np.sqrt(2 / 12)
    assert animals["n_sheep"].mean() == pytest.approx(1290, abs=4 * 180 * error)
    assert animals["n_wolves"].mean() == pytest.approx(2435, abs=4 * 160 * error)


@pytest.mark.parametrize("radius", [1, 3])
def test_in_a_full_town_a_household_is_happy_if_a_convolution_says_so(radius):
    wanted = 2 * radius * (radius + 1)
    model = SchellingModel(size=15, population=225, radius=radius, min_same=wanted, rng=1)
    model.step()
    group = model.space.to_array(Household, "group")
    window = np.ones((2 * radius + 1,) * 2, int)
    alike = [ndimage.convolve((group == g).astype(int), window, mode="constant") - 1 for g in (0, 1)]
    assert (model.space.to_array(Household, "happy") == (np.choose(group, alike) >= wanted)).all()


def test_too_many_households_are_refused():
    with pytest.raises(abm.ParameterError, match="at most the 25 cells, not 1000"):
        SchellingModel(size=5)


@pytest.mark.parametrize(("gap", "pull"), [(0.5, 0.015), (5.0, 0.03), (5.001, None)])
def test_a_bird_steers_by_another_across_the_seam(gap, pull):
    model = FlockingModel(population=2, rng=1)
    bird, other = model.agents
    bird.pos, bird.heading, other.pos, other.heading = (99.75, 50), (0, 1), (99.75 + gap, 50), (-1, 0)
    bird.step()
    heading = np.array([0 if pull is None else pull * gap - 0.05, 1.0])
    heading /= np.linalg.norm(heading)
    assert bird.heading == pytest.approx(heading)
    assert bird.pos == pytest.approx(np.add(heading, (99.75, 50)) % 100)
    assert model.alignment() == pytest.approx(np.linalg.norm(model.column(Bird, "heading").sum(axis=0)) / 2)


def test_wolves_without_sheep_starve_on_time_and_grass_grows_back():
    model = WolfSheepModel(sheep=0, wolves=500, wolf_fertility=0, rng=1)
    energy, grass = model.column(Wolf, "energy"), np.array(model.space.countdown)
    model.run_for(10)
    assert model.n_wolves() == (energy >= 10).sum()
    assert (model.space.countdown == np.maximum(grass - 10, 0)).all()


def test_sheep_gain_five_for_each_patch_eaten_and_share_it_with_their_lambs():
    model = WolfSheepModel(sheep=300, wolves=0, sheep_fertility=1, rng=1)
    model.agents.set("energy", 4)
    grown = np.asarray(model.space.countdown) == 0
    model.step()
    eaten = (grown & (np.asarray(model.space.countdown) == 19)).sum()
    assert eaten == (grown & (model.space.counts(Sheep) > 0)).sum() > 50
    assert (model.n_sheep(), model.column(Sheep, "energy").sum()) == (600, 300 * 3 + 5 * eaten)


def test_the_field_is_green_where_grown_and_curves_share_the_animals_colours():
    model = WolfSheepModel(rng=1)
    coloring = Coloring(model)
    grown = (np.asarray(model.space.countdown) == 0) & (model.space.counts() == 0)
    assert (coloring.cell_colors(model)[grown] == (0xA9, 0xD8, 0xA0, 255)).all()
    assert [coloring.color_named(name) for name in model.reporters] == [coloring.legend[k] for k in ("Sheep", "Wolf")]
