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
