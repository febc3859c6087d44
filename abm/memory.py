"""Refusing a size that the machine's memory cannot hold, before the work starts."""

import contextlib
import gc
from decimal import Decimal
from pathlib import Path

from abm.errors import InputError

_ALWAYS_FITS = 2**26  # asking the system takes longer than building a small model
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def require_memory(count: float, things: str, bytes_each: float, advice: str = "") -> None:
    """Raise an InputError, with both figures, unless this many more things fit: `require_memory(n, "agents", 40)`."""
    if count <= _ALWAYS_FITS / max(bytes_each, 1):
        return
    needed = Decimal(int(count)) * Decimal(float(bytes_each))  # a count may be too large for a float
    limit, held = _limit_and_held()
    if limit - held < needed <= limit:
        gc.collect()  # a model that is no longer used is a cycle of references
        limit, held = _limit_and_held()
    if needed > limit - held:
        raise InputError(
            f"{_figure(Decimal(int(count)))} {things} need about {_size(needed)} of memory, "
            f"and there is room for {_size(Decimal(max(limit - held, 0)))}{advice and f'; {advice}'}"
        )


def _limit_and_held() -> tuple[int, int]:
    """The tightest limit, and this process's use of it. What others hold is left out, since that comes and goes."""
    import psutil

    process = psutil.Process()
    held = process.memory_info()
    limits = [(psutil.virtual_memory().total, held.rss)]
    with contextlib.suppress(OSError, ValueError):  # there is no container, or it has no limit
        limits.append((int(_CONTAINER_LIMIT.read_text()), held.rss))
    if psutil.LINUX and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:  # ulimit -v
        limits.append((limit, held.vms))
    return min(limits, key=lambda pair: pair[0] - pair[1])


def _figure(number: Decimal) -> str:
    return f"{number:,.0f}" if number < 10**15 else f"{number:.1e}"


def _size(size: Decimal) -> str:
    if size < 10**9:
        return f"{size / 10**6:.0f} MB"
    return f"{size / 10**9:.1f} GB" if size < 10**11 else f"{_figure(size / 10**9)} GB"
