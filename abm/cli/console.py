"""What commands print on. Nothing here reads text as markup, so users' names and messages are safe."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table

from abm.progress import progress_bar as progress_bar
from abm.progress import stderr as stderr

stdout = Console(markup=False, emoji=False, highlight=False)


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
