"""The queue beside SimPy, a customer for a customer, and its memory over ten million customers."""

from collections.abc import Iterator
from functools import partial

from simpy_queue import run_queue
from timing import Result, in_fresh_process, medians, speedup

from abm.models.queue import QueueModel

LOAD, CUSTOMERS = 0.9, 200_000

PEAK_MEMORY = """
import tracemalloc
from abm.models.queue import QueueModel
QueueModel(rng=0, engine="compiled").run()
tracemalloc.start()
QueueModel(customers={}, keep_records={}, arrival_rate=0.9, rng=1, collect_every=None).run()
print(tracemalloc.get_traced_memory()[1])
"""


def ours(servers: int, tabled: bool, seed: int) -> None:
    options = {"customers": CUSTOMERS, "arrival_rate": LOAD * servers, "servers": servers}
    model = QueueModel(**options, rng=seed, engine="compiled", collect_every=None)
    model.run()
    assert len(model.records() if tabled else model.log) == CUSTOMERS


def results() -> Iterator[Result]:
    for servers in 1, 3:
        jobs = [(partial(ours, servers, tabled), 5) for tabled in (False, True)]
        times = medians((partial(run_queue, CUSTOMERS, LOAD * servers, servers), 1), *jobs, rounds=3)
        peer, kept, tabled = (seconds / CUSTOMERS for seconds in times)
        yield speedup(f"M/M/{servers}, a customer, records kept", kept, "SimPy", peer, 40)
        yield speedup("  and made into a DataFrame", tabled, "SimPy", peer, None)

    cases = (10**7, True), (10**7, False), (10**6, False)
    kept, without, fewer = (in_fresh_process(PEAK_MEMORY.format(*case)) for case in cases)
    each = kept / 10**7
    yield Result(
        "10 million customers: memory", f"{kept / 1e6:.0f} MB", "", f"{each:.0f} B a record", "64 B", each <= 64
    )
    growth = without / fewer
    yield Result(
        "  records off",
        f"{without / 1e6:.1f} MB",
        f"1 million {fewer / 1e6:.1f} MB",
        f"{growth:.2f}x",
        "1.1x",
        growth <= 1.1,
    )
