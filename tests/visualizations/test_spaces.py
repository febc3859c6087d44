import enum

import networkx as nx
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import abm
from abm.models.voter import VoterModel
from abm.visualizations import PALETTE, Coloring, draw_space, grid_image, network_layout, spaces
from abm.visualizations.style import EMPTY, OTHER


class Mood(enum.Enum):
    CALM = "c"
    CROSS = "x"


class Person(abm.Agent):
    wealth: float = 0.0
    opinion: int = 0
    mood: Mood = Mood.CALM
    name: str = ""
    awake: bool = False
    home: tuple[int, int] = (0, 0)


class Stubborn(Person):
    pass


class Wolf(abm.Agent):
    pass


class Meadow(abm.Model):
    def setup(self):
        self.space = abm.Grid(3, 2)


@pytest.fixture
def model():
    return Meadow(rng=1, engine="python")


def color_at(image, x, y):
    return to_hex(image[-1 - y, x] / 255).upper()


def legend(view):
    return [text.get_text() for text in view.ax.get_legend().get_texts()]


def test_x_runs_right_and_y_up(model):
    Person(model, pos=(2, 0), opinion=1)
    Person(model, pos=(0, 1), opinion=0)
    Person(model, opinion=0)  # nowhere
    image = grid_image(model)
    assert image.shape == (2, 3, 4)
    assert [color_at(image, *pos) for pos in [(2, 0), (0, 1), (2, 1)]] == [PALETTE[1], PALETTE[0], EMPTY]


def test_a_shared_field_of_few_states_is_shown_unasked(model):
    Person(model, opinion=1)
    Stubborn(model, opinion=1)
    assert Coloring(model).field == "opinion"
    Wolf(model)
    assert Coloring(model).field is None


def test_by_class_a_subclass_has_its_own_colour_and_the_rare_lie_on_top(model):
    Person.create_agents(model, 2, pos=[(0, 0), (2, 0)])
    Stubborn(model, pos=(1, 0))
    Wolf(model, pos=(2, 0))
    coloring = Coloring(model, "agent_class")
    image = grid_image(model, coloring)
    expected = [coloring.legend[name] for name in ("Person", "Stubborn", "Wolf")]
    assert [color_at(image, x, 0) for x in range(3)] == expected and len(set(expected)) == 3


@pytest.mark.parametrize(
    ("field", "values", "labels"),
    [
        ("mood", [Mood.CROSS, Mood.CROSS], ["CALM", "CROSS"]),
        ("name", ["b", "a"], ["a", "b"]),
        ("awake", [True, False], ["False", "True"]),
        ("opinion", [1, -1], ["-1", "1"]),
    ],
)
def test_categories_get_a_legend_that_matches_the_map(model, field, values, labels):
    Person.create_agents(model, 2, pos=[(0, 0), (1, 0)], **{field: values})
    view = draw_space(model, Figure().subplots(), field)
    assert legend(view) == [*labels, "empty"]
    assert color_at(view.ax.images[0].get_array(), 0, 0) == view.coloring.legend[labels[1]]


def test_amounts_get_a_colour_bar_and_classes_without_them_a_legend(model):
    Person.create_agents(model, 3, pos=[(0, 0), (1, 0), (2, 0)], wealth=[-2.0, 5.0, np.nan])
    Wolf(model, pos=(0, 1))
    view = draw_space(model, Figure().subplots(), "wealth")
    (bar,) = view.ax.child_axes
    assert (bar.get_ylabel(), bar.get_ylim()) == ("wealth", (-2, 5))
    assert "Wolf" in legend(view) and color_at(view.ax.images[0].get_array(), 2, 0) == OTHER


def test_an_update_repaints_and_keeps_each_value_s_colour(model):
    person = Person(model, pos=(0, 0), name="m")
    view = draw_space(model, Figure().subplots(), "name")
    person.pos = (1, 1)
    Person(model, pos=(0, 0), name="a")
    view.update()
    (image,) = view.ax.images
    assert color_at(image.get_array(), 1, 1) == PALETTE[0] and legend(view) == ["m", "a", "empty"]


def test_an_integer_that_outgrows_the_palette_moves_to_a_colour_bar(model):
    poor, _ = Person.create_agents(model, 2, pos=[(0, 0), (1, 0)])
    view = draw_space(model, Figure().subplots(), "opinion")
    poor.opinion = 50
    view.update()
    assert view.coloring.limits == (0, 50) and legend(view) == ["empty"]


@pytest.mark.parametrize("field", ["welth", "home"])
def test_a_field_that_cannot_give_colours_is_refused(model, field):
    Person(model)
    with pytest.raises(abm.InputError, match="cannot colour agents by"):
        Coloring(model, field)


def test_drawing_a_grid_makes_no_agent_objects():
    model = VoterModel(size=200, rng=1, engine="python")
    before = len(model._population.agents)
    draw_space(model, Figure().subplots())
    assert len(model._population.agents) == before


def test_nodes_have_their_agents_colours_and_thinned_edges_are_owned_up_to(monkeypatch):
    monkeypatch.setattr(spaces, "MOST_EDGES", 3)
    model = VoterModel(network=nx.star_graph(5), opinions="BAAAAA", rng=1, engine="python")
    ax = draw_space(model, Figure().subplots()).ax
    edges, nodes = ax.collections
    assert to_hex(nodes.get_facecolor()[nodes.get_sizes().argmax()]).upper() == PALETTE[1]
    assert len(edges.get_segments()) == 3 and "5 edges (3 drawn)" in ax.get_title()


def test_a_large_networks_image_has_each_nodes_present_colour_at_its_place(monkeypatch):
    monkeypatch.setattr(spaces, "MOST_MARKERS", 1000)
    model = VoterModel(network=nx.grid_2d_graph(60, 40), rng=1, engine="python")
    view = draw_space(model, Figure().subplots())
    model.step()
    view.update()
    (image,) = view.ax.images
    pixels, (left, right, _, top) = np.asarray(image.get_array()), image.get_extent()
    x, y = network_layout(model.space).T
    rows, columns = (np.array([top - y, x - left]) * len(pixels) / (right - left)).astype(int)
    matches = (pixels[rows, columns] == view.coloring.cell_colors(model)).all(axis=1)
    assert matches.mean() > 0.95  # a few lie under others
    assert pixels[0, 0, 3] == 0
