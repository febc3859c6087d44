import numpy as np
import pytest
from matplotlib.figure import Figure

import abm
from abm.visualizations import draw_space, plot


def test_orbits_have_names_trails_and_an_inner_zoom():
    model = abm.load_model("celestial")(bodies="circular", integrator="leapfrog", engine="python", collect_every=None)
    ax = Figure().subplots()
    view = draw_space(model, ax)
    model.run_for(90)
    view.update()
    trails, dots = ax.collections
    np.testing.assert_array_equal(dots.get_offsets(), model.space.positions()[:, :2])
    mercury = trails.get_segments()[1]
    assert len(mercury) > 20 and np.hypot(*mercury.T) == pytest.approx(0.4, rel=0.01)
    assert ax.get_xlim()[1] > 39 and "pluto" in [label.get_text() for label in ax.texts]
    view.zoom = "inner"
    view.update()
    assert ax.get_xlim()[1] < 3 and "venus" in [label.get_text() for label in ax.texts]


def test_a_continuous_space_is_drawn_as_dots():
    model = abm.Model(rng=1)
    model.space = abm.Continuous(8, 4, 2)
    view = draw_space(model, Figure().subplots())
    model.space.scatter(abm.Agent.create_agents(model, 100))
    view.update()
    np.testing.assert_array_equal(view.ax.collections[1].get_offsets(), model.space.positions()[:, :2])
    assert view.ax.get_xlim() == (0, 8)


def test_birds_point_along_their_headings():
    model = abm.load_model("flocking")(population=20, rng=1)
    dots = draw_space(model, Figure().subplots()).ax.collections[1]
    headings = np.array(model.agents.get("heading"))
    tips = np.array([path.vertices[0] for path in dots.get_paths()])
    np.testing.assert_allclose(tips, headings / np.hypot(*headings.T)[:, None], atol=0.05)


def test_the_celestial_figure_compares_the_integrators():
    model = abm.load_model("celestial")(bodies="halley", engine="python")
    model.run_for(12)
    last = {line.get_label(): line.get_ydata()[-1] for line in plot(model).axes[-1].lines}
    assert last["euler"] > last["leapfrog"] > last["rk4"] > last["adaptive (this run)"]


def test_the_mixed_outbreak_is_drawn_over_its_equations():
    model = abm.load_model("zombie-mixed")(initial_humans=9, alpha=0.1, rng=1, engine="python")
    model.run_for(2)
    ends = [line.get_ydata()[-1] for line in plot(model).axes[0].lines if line.get_linewidth() == 3]
    assert ends == pytest.approx(model.equations([2]).iloc[0].tolist())
