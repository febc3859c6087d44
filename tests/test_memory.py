import gc
import itertools
import tracemalloc
from types import SimpleNamespace

import psutil
import pytest

import abm
from abm import memory


@pytest.fixture
def room(monkeypatch):
    """Makes this a machine with so many bytes to spare, so that a size which slips through does no harm."""

    def leave(size):
        held = psutil.Process().memory_info()
        monkeypatch.setattr(psutil.Process, "memory_info", lambda _: held)
        monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=held.rss + size))

    return leave


def test_a_refusal_gives_both_figures(room):
    room(2 * 10**9)
    abm.require_memory(10**7, "cats", 200)
    with pytest.raises(abm.InputError) as refusal:
        abm.require_memory(10**7, "cats", 250, "keep fewer")
    assert str(refusal.value) == "10,000,000 cats need about 2.5 GB of memory, and there is room for 2.0 GB; keep fewer"
    with pytest.raises(abm.InputError, match=r"1\.0e\+400 cats need about 1\.0e\+391 GB"):
        abm.require_memory(10**400, "cats", 1)


def test_a_containers_limit_counts(room, monkeypatch, tmp_path):
    room(10**9)
    monkeypatch.setattr(memory, "_CONTAINER_LIMIT", tmp_path / "limit")
    (tmp_path / "limit").write_text("max\n")
    abm.require_memory(10**8, "bytes", 1)
    (tmp_path / "limit").write_text("1000\n")
    with pytest.raises(abm.InputError, match="room for 0 MB"):
        abm.require_memory(10**8, "bytes", 1)


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("voter", {"size": 1500}),
        ("zombie", {"size": 1500}),
        ("zombie-mixed", {"initial_humans": 4 * 10**6}),
        ("schelling", {"size": 1200, "population": 1_400_000}),
        ("flocking", {"size": 1e4, "population": 500_000}),
        ("wolf-sheep", {"sheep": 800_000}),
    ],
)
def test_a_shipped_model_is_refused_near_the_size_that_it_really_takes(room, name, size):
    cls = abm.load_model(name)
    gc.collect()
    tracemalloc.start()
    cls(**size).run_for(0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    room(int(0.8 * peak))
    with pytest.raises(abm.InputError, match="of memory"):
        cls(**size)
    room(2 * peak)
    cls(**size)


def test_a_design_past_its_limit_is_refused_before_it_is_made(monkeypatch):
    grid = dict.fromkeys(["size", "prophets", "share"], range(1000))
    with pytest.raises(abm.InputError, match="10,000,000 settings, and this one asks for 1,000,000,000"):
        abm.experiment("voter", grid)
    monkeypatch.setattr("abm.experiments.designs.MOST_SETTINGS", 100)
    with pytest.raises(abm.InputError, match="100 settings, and vary has more values for prophets"):
        abm.experiment("voter", {"prophets": itertools.count()})


class Walker(abm.Agent):
    x: float = abm.reported(0.0)


class Custom(abm.Agent):
    def __init__(self, model):
        super().__init__(model)


class Crowd(abm.Model):
    def setup(self):
        Walker.create_agents(self, 10_000)


@pytest.mark.parametrize(
    ("make", "figure"),
    [
        (lambda: abm.Grid(5000, 5000), "25,000,000 cells"),
        (lambda: abm.Network.from_edges(range(2 * 10**6), []), "2,000,000 nodes"),
        (lambda: Walker.create_agents(abm.Model(), 10**7), "10,000,000 agents"),
        (lambda: Custom.create_agents(abm.Model(), 10**6), "1,000,000 agents"),
        (lambda: Crowd().run_for(2000), "2,000 records, one every 1 until 2000"),
        (lambda: abm.load_model("voter")(collect_every=1e-4).run(), "5,000,000 records"),
        (lambda: abm.load_model("zombie")().run_for(10**6), "1,000,000 records"),
        (lambda: abm.load_model("baseball")(innings=10**7), "10,000,000 agents"),
        (lambda: abm.load_model("baseball-game")(games=10**7), "10,000,000 agents"),
        (lambda: abm.load_model("queue")(customers=10**7), "10,000,000 customers' records"),
        (lambda: abm.experiment("voter", replicates=10**6), "1,000,000 runs"),
        (lambda: abm.experiment("voter", workers=3), "2 more processes"),
        (lambda: abm.Saltelli({"a": (0, 1), "b": (0, 1)}, 2**22), "asks for 16,777,216"),
    ],
)
def test_what_cannot_fit_is_refused_with_its_size(room, make, figure):
    room(10**8)
    with pytest.raises(abm.InputError, match=figure):
        make()


def test_a_model_that_stops_by_itself_may_be_given_any_time_to_do_so(room):
    room(10**8)
    model = abm.load_model("voter")(size=3, rng=1, engine="python")
    model.run_until(1e15)
    assert not model.running
