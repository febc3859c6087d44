import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pandas as pd
import psutil
import pytest
from experiment_models import Fragile, Walk, assert_same

import abm
from abm.replication.parcels import Parcel
from abm.replication.workers import Workers

# While the file named by GATE exists, a run with an odd seed leaves its process id beside it, and waits.
GATED = """
import os, pathlib, time
import abm
from stride import stride

class Gated(abm.Model):
    drift: float = abm.param(0.0)

    def setup(self):
        self.x, gate = 0.0, os.environ.get("GATE", "")
        if self.drift == 2 and self.seed % 2 and os.path.exists(gate):
            pathlib.Path(f"{gate}.{os.getpid()}").touch()
            while os.path.exists(gate):
                time.sleep(0.02)

    def step(self):
        import late
        self.x += stride(self) * late.SCALE

    @abm.reporter
    def position(self):
        return self.x
"""
COMMAND = "experiment gated.py --vary drift=0,1,2 --until 3 --replicates 20 --seed 1 --out runs"

TYPED = """
from __future__ import annotations
import enum, functools, random
import abm

class Ant(abm.Agent):
    mood: Mood = 0
    friend: Ant | None = None
    name: str = "ant"
    place: tuple[int, float] = (0, 0.5)
    load: float = 0.0
    def step(self):
        self.load += STEP * self.random.random() + self.mood + self.place[1]

class Queen(Ant):
    load = 5.0
    def step(self):
        super().step()
        self.mood = Mood.CROSS

class Mood(enum.IntEnum):
    CALM = 0
    CROSS = 1

STEP = 2.0

@functools.cache
def brood(size):
    return 2 * size

class Nest(abm.Model):
    mood: Mood = abm.param(Mood.CALM)
    def setup(self):
        Ant.create_agents(self, brood(2), mood=self.mood)
        Queen(self)
        self.schedule = abm.RandomOrder()
    @abm.reporter
    def load(self):
        return self.column(Ant, "load").sum()
"""


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@pytest.fixture
def start():
    """Starts Python with these arguments, and ends it after the test."""
    with ExitStack() as stack:

        def start(line, **options):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-m", *line.split()], **options))
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def gated(tmp_path, monkeypatch):
    """Runs the experiment of COMMAND, on a model in three files."""
    (tmp_path / "gated.py").write_text(GATED)
    (tmp_path / "stride.py").write_text("def stride(model):\n    return model.drift + model.random.random()\n")
    (tmp_path / "late.py").write_text("SCALE = 2\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("GATE", str(tmp_path / "gate"))
    yield lambda **options: abm.experiment("gated.py", {"drift": [0, 1, 2]}, until=3, replicates=20, rng=1, **options)
    for name in ("gated", "stride", "late"):
        sys.modules.pop(name, None)


def waiting(folder):
    return [int(path.suffix[1:]) for path in folder.glob("gate.*")]


def test_two_workers_match_one_and_see_an_edit(gated, tmp_path):
    expected = gated(workers=1)
    assert_same(gated(workers=2), expected)
    (tmp_path / "late.py").write_text("SCALE = 4.0\n")
    assert gated(workers=2).runs["position"].tolist() == (2 * expected.runs["position"]).tolist()


def test_classes_without_a_file_compile_on_workers():
    exec(TYPED, scope := {"__name__": "__main__"})
    options = {"vary": {"mood": list(scope["Mood"])}, "until": 3, "replicates": 6, "rng": 1}
    compiled = abm.experiment(scope["Nest"], workers=2, engine="compiled", **options)
    assert compiled.settings["mood"].tolist() == ["CALM", "CROSS"]
    assert_same(compiled, abm.experiment(scope["Nest"], workers=1, engine="python", **options))
    scope["STEP"] = 3.0
    changed = [abm.experiment(scope["Nest"], workers=count, engine="python", **options) for count in (1, 2)]
    assert_same(*changed)
    assert (changed[1].runs["load"] > compiled.runs["load"]).all()


def test_workers_take_any_job_and_do_each_item_once():
    def squares(items):
        return [item**2 for _, item in zip(range(7), items, strict=False)]  # leaves the rest of a batch

    with Workers(squares, 2) as workers:
        found = [square for batch in workers.run(range(100)) if batch for square in batch]
    assert sorted(found) == [item**2 for item in range(100)]


def test_what_cannot_be_sent_is_explained():
    lock = threading.Lock()

    class Locked(Walk):
        def setup(self):
            self.x = float(lock.locked())

    with pytest.raises(abm.InputError, match="cannot go to workers"):
        abm.experiment(Locked, replicates=2, workers=2)


def test_workers_never_get_copies_of_the_global_generator():
    draw = random.random
    parcel = Parcel(lambda: draw())
    random.seed(1)
    assert parcel.open()() == random.Random(1).random()


def test_a_traceback_from_a_worker_quotes_the_users_line():
    with pytest.warns(UserWarning, match="runs failed"):
        here, there = (abm.experiment(Fragile, {"drift": [1]}, replicates=3, rng=1, workers=n) for n in (1, 2))
    assert 'raise ZeroDivisionError("no luck")' in there.failures["traceback"].iloc[0]
    pd.testing.assert_frame_equal(there.failures, here.failures)


def test_a_run_that_kills_its_worker_fails_alone():
    options = {"vary": {"drift": [1]}, "fixed": {"note": "exit"}, "replicates": 2, "rng": 2}
    expected = abm.experiment(Walk, workers=1, **options).runs
    fatal = (expected["seed"] % 3 == 0).tolist()
    assert sum(fatal) == 1
    with pytest.warns(UserWarning, match="its process died"):
        runs = abm.experiment(Fragile, workers=2, **options).runs
    assert (runs["status"] == "failed").tolist() == fatal
    assert runs["position"].dropna().tolist() == expected["position"][[not each for each in fatal]].tolist()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", -2), ("SIGKILL", -9)])
def test_an_interrupted_command_resumes_and_leaves_no_worker(gated, start, tmp_path, name, status):
    def gone(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    expected = gated(workers=1)
    (tmp_path / "gate").touch()
    # A shell's background job ignores SIGINT, and so would its children.
    process = start(f"abm {COMMAND} --workers 2", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    workers = wait_for(lambda: any(tmp_path.glob("runs/runs/*.parquet")) and waiting(tmp_path))
    with pytest.raises(abm.InputError, match="another experiment is writing"):
        gated(workers=1, out="runs")
    process.send_signal(getattr(signal, name))
    assert process.wait(180) == status
    wait_for(lambda: all(map(gone, workers)))
    (tmp_path / "gate").unlink()
    assert 0 < len(abm.load_results("runs")) < 60
    assert_same(gated(workers=1, out="runs"), expected)
    assert sum(len(pd.read_parquet(path)) for path in tmp_path.glob("runs/runs/*")) == 60


def test_a_cluster_that_loses_a_worker_gives_the_same_tables(gated, start, tmp_path):
    def address():
        try:
            return json.loads((elsewhere / "scheduler.json").read_text())["address"]
        except (OSError, ValueError):
            return None

    def kill_a_busy_worker():
        killed.append(wait_for(lambda: waiting(tmp_path))[0])
        next(worker for worker in workers if worker.pid == killed[0]).kill()
        (tmp_path / "gate").unlink()

    expected, killed = gated(workers=1), []
    (elsewhere := tmp_path / "elsewhere").mkdir()  # where the model's files cannot be imported
    local = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file scheduler.json"
    start(f"dask scheduler --port 0 {local}", cwd=elsewhere)
    workers = [start(f"dask worker --nthreads 1 --no-nanny --local-directory . {local}", cwd=elsewhere) for _ in "ab"]
    from distributed import Client

    with Client(wait_for(address), set_as_default=False, timeout=180) as client:
        client.wait_for_workers(2, timeout=180)
        (tmp_path / "gate").touch()
        (killer := threading.Thread(target=kill_a_busy_worker)).start()
        results = gated(executor=client)
        killer.join()
        assert len(killed) == len(client.nthreads()) == 1
    assert_same(results, expected)
    assert_same(gated(executor=address()), expected)
