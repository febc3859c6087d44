"""One tab's model, and the thread that alone builds, runs and draws it, so that the page never waits for it."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import queue
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any, TypeVar

import solara
from mesa.visualization.utils import force_update

from abm.clock import snapped
from abm.explanations import explain
from abm.model import Engine, Model
from abm.running import Run

T = TypeVar("T")
FRAMES_A_SECOND = 60  # above this speed, a frame has several steps
_LONGEST_FRAME = 0.1  # seconds, unless one step takes longer


@dataclasses.dataclass(frozen=True)
class Status:
    run: Run | None = None
    playing: bool = False
    busy: str = ""  # what the page is waiting for
    engine: str = ""  # known after the first step
    stopped: bool = False
    failure: str = ""


class _Interrupted(Exception):
    """Leaves a long step, which the next one then finishes."""


class Player:
    """Its public methods return at once, from any thread. `step_time` is the model time in a step."""

    def __init__(self, cls: type, step_time: float, speed: float, engine: Engine | None = None) -> None:
        self._cls, self._step_time, self._engine = cls, step_time, engine
        self._status = Status(busy="Setting up…")
        self.status = solara.Reactive(self._status)
        self.speed = speed  # steps a second
        self._changing = threading.Lock()
        self._jobs: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._next_frame = 0.0
        self._resets = 0
        self._wants_frame = self._wants_halt = False

    def start(self) -> Callable[[], None]:
        """Start the thread, and return what ends it."""
        threading.Thread(target=self._work, name="abm player", daemon=True).start()
        return self._close

    def _close(self) -> None:
        self._wants_halt = True
        self._jobs.put(None)

    def is_playing(self) -> bool:
        return self._status.playing

    def play(self) -> None:
        self._wants_halt = False
        self._change(playing=True)
        self.refresh()

    def pause(self) -> None:
        self._wants_halt = True
        self._change(playing=False)
        self.refresh()

    def step(self) -> None:
        self._wants_halt = False
        self._jobs.put(lambda: self._advance(1))

    def refresh(self) -> None:
        self._wants_frame = True
        self._jobs.put(lambda: self._show() if self._wants_frame else None)

    def reset(self, parameters: Mapping[str, Any], seed: int | None, done: Callable[[Run | str], None]) -> None:
        """Build a new model, and give `done` the run, or why that failed. On failure the old model stays."""
        self._resets = ticket = self._resets + 1
        self.pause()

        def build() -> None:
            if ticket != self._resets:
                return
            self._change(busy="Setting up…")
            try:
                run = Run(self._cls, parameters, seed=seed, engine=self._engine, every=self._step_time)
            except Exception as error:
                self._change(busy="")
                if ticket == self._resets:
                    done(explain(error))
            else:
                done(run)
                self._change(run=run, busy="", engine="", stopped=run.stopped, failure="")

        self._jobs.put(build)

    def read(self, reader: Callable[[Run], T]) -> T:
        """What `reader` makes of the run, between two steps. This one does wait."""
        answer: Future[T] = Future()

        def job() -> None:
            assert self._status.run is not None
            try:
                answer.set_result(reader(self._status.run))
            except Exception as error:
                answer.set_exception(error)

        self._jobs.put(job)
        return answer.result()

    def _change(self, **changes: Any) -> None:
        with self._changing:
            self._status = dataclasses.replace(self._status, **changes)
        # Outside the lock, since this renders the page; so another thread's change may come in between.
        while self.status.peek() != self._status:
            self.status.set(self._status)

    def _work(self) -> None:
        while True:
            wait = max(self._next_frame - time.perf_counter(), 0) if self.is_playing() else None
            try:
                job = self._jobs.get(timeout=wait)
            except queue.Empty:
                job = self._play_frame
            if job is None:
                return
            try:
                job()
            except Exception as error:
                self._change(playing=False, busy="", failure=explain(error))

    def _play_frame(self) -> None:
        if self.is_playing():
            self._next_frame = time.perf_counter() + 1 / min(self.speed, FRAMES_A_SECOND)
            self._advance(math.ceil(self.speed / FRAMES_A_SECOND))

    def _advance(self, steps: int) -> None:
        run = self._status.run
        if run is None or self._status.failure:
            self._change(playing=False)
            return
        if not self._status.engine:
            compiles = isinstance(run.model, Model) and self._engine != "python"
            self._change(busy="Compiling the rules, which takes a few seconds the first time…" if compiles else "")
            engine = run.engine  # which compiles the schedule's rules
            if getattr(run.model, "schedule", None) is not None or not compiles:
                self._change(busy="", engine=engine)
        deadline = time.perf_counter() + _LONGEST_FRAME

        def check(_: float) -> None:
            if self._wants_halt and time.perf_counter() > deadline:
                raise _Interrupted

        with contextlib.suppress(_Interrupted):
            for _step in range(steps):
                run.run(snapped((math.floor(run.time / self._step_time + 1e-9) + 1) * self._step_time), check)
                if run.stopped or self._wants_halt or time.perf_counter() > deadline:
                    break
        if not self._status.engine:
            self._change(busy="", engine=run.engine)
        if run.stopped:
            self._change(playing=False, stopped=True)
        self._show()

    def _show(self) -> None:
        self._wants_frame = False
        force_update()
