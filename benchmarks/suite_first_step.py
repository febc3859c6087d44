"""How long each shipped model takes to make its first step in a new process: loading Numba, and compiling."""

from collections.abc import Iterator

from timing import Result, in_fresh_process, shown

from abm.models import SHIPPED

FIRST_STEP = """
import time, abm
model_class = abm.load_model({name!r})
start = time.perf_counter()
model_class(rng=1, engine="compiled").step()
print(time.perf_counter() - start)
"""


def results() -> Iterator[Result]:
    for name in SHIPPED:
        seconds = sorted(in_fresh_process(FIRST_STEP.format(name=name)) for _ in range(3))[1]
        yield Result(f"first step of {name}", shown(seconds), "", shown(seconds), "5 s", seconds <= 5)
