"""How the suites measure and report."""

import gc
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

Job = Callable[[int], object]  # takes a seed


class Result(NamedTuple):
    case: str
    ours: str
    peer: str
    figure: str
    required: str
    met: bool


def medians(*jobs: tuple[Job, int], rounds: int = 5) -> list[float]:
    """Each job's median seconds, given how often to run it in each round.

    The jobs take turns, so that a change in the machine's pace falls on all alike. Each is first run once
    untimed, which leaves compilation out.
    """
    times: list[list[float]] = [[] for _ in jobs]
    for job, _ in jobs:
        job(0)
    for _ in range(rounds):
        for taken, (job, repeats) in zip(times, jobs, strict=True):
            gc.collect()  # so that no job pays for another's garbage
            for _ in range(repeats):
                start = time.perf_counter()
                job(len(taken) + 1)
                taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def shown(seconds: float) -> str:
    for unit, scale in ("s", 1), ("ms", 1e-3), ("µs", 1e-6):
        if seconds >= scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def speedup(case: str, ours: float, peer_name: str, peer: float, required: float | None) -> Result:
    ratio = peer / ours
    target = "" if required is None else f"{required:g}x"
    return Result(case, shown(ours), f"{peer_name} {shown(peer)}", f"{ratio:.3g}x", target, ratio >= (required or 0))


def peak_bytes() -> int:
    """This process's own peak of memory. Linux only: `getrusage` would give its parent's, if that was higher."""
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def in_fresh_process(program: str) -> Any:
    """What a program prints, as JSON. For costs that a process pays once, and for its memory."""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True, cwd=Path(__file__).parent
    )
    return json.loads(done.stdout)
