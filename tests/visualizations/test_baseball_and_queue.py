import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from abm import visualizations
from abm.models.baseball import FIRST, THIRD, BaseballGame, BaseballModel
from abm.models.queue import QueueModel
from abm.visualizations.models import baseball, queue


def test_the_diamond_follows_the_first_open_inning():
    model = BaseballModel(innings=2, bases="101", outs=1, engine="python", rng=1)
    scene = baseball.draw_scene(model, Figure().subplots())
    assert {base for base, runner in scene.runners.items() if runner.get_visible()} == {FIRST, THIRD}
    assert [to_hex(light.get_facecolor()) != "#ffffff" for light in scene.outs] == [True, False, False]
    model.agents[0].outs, model.agents[1].runs = 3, 4
    scene.update()
    assert (scene.heading.get_text(), scene.score.get_text()) == ("Half-inning 2 of 2", "Runs 4")


def test_the_counter_shows_who_waits_and_who_is_served():
    model = QueueModel(trace=pd.DataFrame({"arrival": [1] * 5, "service": 3}), servers=2, engine="python")
    scene = queue.draw_scene(model, Figure().subplots())
    assert len(scene.line.get_offsets()) == 0
    model.run_until(2)
    scene.update()
    assert (len(scene.served.get_offsets()), len(scene.line.get_offsets())) == (2, 3)


def test_the_lines_length_from_the_records_is_the_models():
    model = QueueModel(arrival_rate=2, patience=3, room=5, engine="python", rng=1)
    model.run_until(30)
    lengths = queue.line_lengths(model.records(), model.time)
    assert lengths.iloc[:-1] @ np.diff(lengths.index) == pytest.approx(model.line_length.area())
    assert lengths.iloc[-1] == model.waiting()


@pytest.mark.parametrize(
    ("model_class", "options", "until", "panels"),
    [
        (BaseballModel, {"innings": 50}, 4, 3),
        (BaseballGame, {"games": 5}, 0, 2),
        (BaseballGame, {"games": 5}, 500, 2),
        (QueueModel, {}, 0, 3),
        (QueueModel, {"warm_up": 5}, 500, 3),
        (QueueModel, {"keep_records": False}, 20, 2),
    ],
)
def test_figures(model_class, options, until, panels):
    model = model_class(engine="python", rng=1, **options)
    model.run_until(until)
    figure = visualizations.plot(model, title="A $title$")
    figure.savefig(io.BytesIO(), format="raw", dpi=30)
    assert len(figure.axes) == panels
