"""What commands print on. Nothing here reads text as markup, so users' names and messages are safe."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.table import Table

stdout = Console(markup=False, emoji=False, highlight=False)
stderr = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)

_SECONDS_BEFORE_BAR = 0.5
_SECONDS_BETWEEN_UPDATES = 0.05


def print_rows(rows: Iterable[Sequence[str]], headings: Sequence[str] = ()) -> None:
    """Aligned columns, the first in bold."""
    table = Table(*headings, box=None, pad_edge=False, show_header=bool(headings), header_style="dim")
    for row in rows:
        table.add_row(*row)
    for column in table.columns:
        column.overflow = "fold"
    table.columns[0].style, table.columns[0].no_wrap = "bold", True
    with stdout.capture() as captured:
        stdout.print(table)
    # Rich pads each line to the table's width, which scripts that read a value would have to strip.
    print("\n".join(line.rstrip() for line in captured.get().splitlines()), file=stdout.file)


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[[float], None] | None]:
    """A function to tell how much is done, or None outside a terminal. A bar appears if work drags on."""
    if not stderr.is_terminal:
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
