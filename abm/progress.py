"""A progress bar, for a terminal or a notebook."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from rich.console import Console

stderr = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)

_SECONDS_BEFORE_BAR = 0.5
_SECONDS_BETWEEN_UPDATES = 0.05


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[[float], None] | None]:
    """A function to tell how much is done, or None with nowhere to show it. A bar appears if work drags on."""
    if not (stderr.is_terminal or (stderr.is_jupyter and find_spec("ipywidgets"))):
        yield None
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.completed:,.6g}" + (f" of {total:,.10g}" if math.isfinite(total) else "")),
        TimeRemainingColumn(),
        console=stderr,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # or a model's prints would miss their pipe
    )
    task = bar.add_task(label, total=total if math.isfinite(total) else None)
    next_update = time.monotonic() + _SECONDS_BEFORE_BAR

    def update(done: float) -> None:
        nonlocal next_update
        if (now := time.monotonic()) >= next_update:
            next_update = now + _SECONDS_BETWEEN_UPDATES
            bar.update(task, completed=done)
            bar.start()

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()
