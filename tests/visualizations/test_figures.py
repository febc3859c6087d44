import io
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import abm
from abm.models.voter import VoterModel
from abm.visualizations import draw_curves, plot
from abm.visualizations.curves import group_by_scale, numeric_reporters


def rendered(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    return figure


def voter(**parameters):
    return VoterModel(size=6, rng=1, engine="python", **parameters)


def test_curves_have_the_colours_of_the_beliefs_and_the_share_has_its_own_panel():
    model = voter(prophets=1)
    model.run_for(3)
    space, counts, share = rendered(plot(model)).axes
    beliefs = [to_hex(patch.get_facecolor()) for patch in space.get_legend().legend_handles]
    assert [to_hex(line.get_color()) for line in counts.lines] == beliefs
    assert list(counts.lines[0].get_ydata()) == model.datacollector.model_vars["a"]
    assert len(share.lines) == 1 and to_hex(share.lines[0].get_color()) not in beliefs
    assert counts.get_shared_x_axes().joined(counts, share)


def test_drawing_does_not_change_the_history():
    drawn, undrawn = (voter(network=nx.karate_club_graph()) for _ in range(2))
    plot(drawn)
    for model in (drawn, undrawn):
        model.run_for(3)
    assert drawn.datacollector.model_vars == undrawn.datacollector.model_vars
    assert drawn.rng.random() == undrawn.rng.random()


def test_reporters_are_grouped_by_scale():
    table = pd.DataFrame({"many": [900], "share": [0.5], "some": [300], "none": [0], "error": [1e-9], "few": [2]})
    assert group_by_scale(table) == [["many", "some", "none"], ["share"], ["error"], ["few"]]


def test_only_numbers_are_drawn():
    table = pd.DataFrame({"text": ["1", "2"], "lists": [[1], [2]], "nothing": [None, None], "yes": [True, False]})
    table["gaps"] = pd.Series([None, 2], dtype=object)
    assert list(numeric_reporters(None, table)) == ["yes", "gaps"]


def test_an_unknown_reporter_is_refused():
    with pytest.raises(abm.InputError, match="did you mean 'prophet'"):
        draw_curves(voter(), Figure().subplots(), ["prophets"])


def test_a_single_record_is_a_visible_point():
    assert rendered(plot(voter())).axes[1].lines[0].get_marker() == "o"


def test_a_model_gets_the_parts_that_it_has():
    class SpaceOnly(abm.Model):
        def setup(self):
            self.space = abm.Grid(1, 1)

    class CurvesOnly(abm.Model):
        @abm.reporter
        def endless(self):
            return np.inf

    (space,), (curves,) = (rendered(plot(cls(rng=1))).axes for cls in (SpaceOnly, CurvesOnly))
    assert space.images and curves.lines
    assert "Nothing to draw" in rendered(plot(abm.Model(rng=1))).texts[-1].get_text()


def test_users_text_is_not_mathematics():
    broken = r"$\nonsense{$"
    model = voter(network=nx.Graph([(broken, "b")]))
    figure = rendered(plot(model, title=broken, table=pd.DataFrame({broken: [1], "_hidden": [2]})))
    assert len(figure.axes[1].get_legend().get_texts()) == 2


def test_a_figure_shows_in_a_notebook_without_pyplot():
    code = (
        "import sys, abm; from abm.visualizations import plot;"
        "figure = plot(abm.load_model('voter')(size=4, rng=1));"
        "print(figure._repr_png_()[1:4], 'matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "b'PNG' False"
