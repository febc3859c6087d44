"""Scenes, growing curves, and blitted frames, which must be what Matplotlib would have drawn afresh."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import abm
from abm.models import SHIPPED
from abm.running import Run
from abm.visualizations import PALETTE, plot
from abm.visualizations.blitting import Blitter
from abm.visualizations.live_curves import LiveCurves
from abm.visualizations.scenes import draw_scene


def shipped(name, **parameters):
    return abm.load_model(name)(rng=1, engine="python", **parameters)


def share_unlike_a_full_drawing(blitter):
    blitted = blitter.pixels().astype(int)
    figure = blitter.figure
    figure.canvas.draw()
    return (abs(blitted - np.asarray(figure.canvas.buffer_rgba())).max(axis=2) > 60).mean()


@pytest.mark.parametrize("name", SHIPPED)
def test_a_blitted_scene_is_the_full_drawing(name):
    model = shipped(name, **({"size": 12} if name == "voter" else {}))
    blitter = Blitter(Figure((5, 5)))
    scene = draw_scene(model, blitter.figure.subplots())
    first = blitter.pixels().copy()
    for _ in range(3):
        model.run_for(2)
        scene.update()
        last = blitter.pixels()
    assert (first != last).any()
    # A pasted image's cell borders may fall a pixel from Matplotlib's.
    assert share_unlike_a_full_drawing(blitter) <= (0.04 if blitter.figure.axes[0].images else 0.0005)


@pytest.mark.parametrize("origin", ["upper", "lower"])
@pytest.mark.parametrize("flipped", [False, True])
def test_an_image_is_pasted_the_right_way_up(origin, flipped):
    blitter = Blitter(Figure((3, 3)))
    ax = blitter.figure.subplots()
    quarters = [[(255, 0, 0, 255), (0, 255, 0, 255)], [(0, 0, 255, 255), (0, 0, 0, 255)]]
    ax.imshow(np.array(quarters, np.uint8), origin=origin)
    if flipped:
        ax.invert_yaxis()
    assert share_unlike_a_full_drawing(blitter) < 0.02


def test_what_stands_still_is_drawn_once_and_what_goes_is_wiped():
    blitter = Blitter(Figure((3, 3)))
    ax = blitter.figure.subplots()
    dots, (line,) = ax.scatter([0, 1], [0, 1], s=900), ax.plot([0, 1], [1, 0])
    drawings = []
    blitter.figure.canvas.mpl_connect("draw_event", drawings.append)
    for height in (0.2, 0.4, 0.6):
        line.set_ydata([height, height])
        ax.set_xlim(-1, 2)
        ax.text(0, height, "new")
        blitter.pixels()
    assert len(drawings) == 1
    dots.remove()
    assert share_unlike_a_full_drawing(blitter) == 0


def test_curves_hold_every_record_within_their_axes_beside_the_theory():
    model, figure = shipped("zombie-mixed"), Figure()
    curves = LiveCurves(model, figure, theory=type(model).equations)
    model.run_for(13)
    curves.update()
    (ax,) = figure.axes
    table = model.datacollector.get_model_vars_dataframe()
    solid, dashed = ax.lines[:2], ax.lines[2:]
    assert [list(line.get_ydata()) for line in solid] == [list(table["humans"]), list(table["zombies"])]
    assert ax.get_xlim()[1] >= model.time and ax.get_ylim()[1] > 99
    (humans,) = (line for line in dashed if line.get_color() == solid[0].get_color())
    assert np.interp(5, *humans.get_data()) == pytest.approx(34.2775, abs=0.05)


def test_agents_without_a_space_are_a_square_each():
    model, ax = shipped("zombie-mixed", initial_humans=2000, initial_zombies=30), Figure().subplots()
    draw_scene(model, ax)
    colors = ["#{:02X}{:02X}{:02X}".format(*pixel) for pixel in np.asarray(ax.images[0].get_array()).reshape(-1, 4)]
    assert (colors.count(PALETTE[0]), colors.count(PALETTE[1])) == (2000, 30)


class Heat(abm.Model):
    def draw_scene(self, ax):
        image = ax.imshow([[0, self.time + 1]])
        ax.figure.colorbar(image)
        return image


def test_a_models_own_scene_is_in_its_figure_and_is_redrawn_from_nothing():
    model, figure = Heat(rng=1), Figure()
    assert plot(model).axes[0].images[0].get_array().max() == 1
    scene = draw_scene(model, figure.subplots())
    model.run_for(2)
    scene.update()
    assert len(figure.axes) == 2
    assert [image.get_array().max() for image in figure.axes[0].images] == [3]


def test_a_plain_mesa_models_agents_are_where_its_grid_has_them_in_the_colour_of_their_state():
    model, ax = Run(abm.load_model("mesa.examples:Schelling"), seed=1).model, Figure().subplots()
    scene = draw_scene(model, ax)
    model.step()
    scene.update()
    for state, dots in enumerate(ax.collections):
        expected = {agent.cell.coordinate for agent in model.agents if agent.type == state}
        assert set(map(tuple, dots.get_offsets().tolist())) == expected
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["0", "1"]
    with pytest.raises(abm.InputError, match="did you mean 'type'"):
        draw_scene(model, ax, "typ")
