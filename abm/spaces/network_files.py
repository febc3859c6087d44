"""Networks from edge lists, GraphML and GML."""

from __future__ import annotations

import io
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abm.errors import InputError
from abm.spaces.network import Network
from abm.tables import read_table, row_error
from abm.tables.files import FilePath, decode, naming, parsing, read_bytes
from abm.tables.splitting import EXCEL_ERROR
from abm.tables.values import MISSING, is_number

Label = int | str

_END_NAMES = [
    *[("from", "to"), ("source", "target"), ("src", "dst"), ("src", "dest"), ("source", "destination")],
    *[("origin", "destination"), ("sender", "receiver"), ("ego", "alter"), ("tail", "head")],
    *[("node1", "node2"), ("nodea", "nodeb"), ("id1", "id2"), ("fromnode", "tonode"), ("fromid", "toid")],
    *[("fromnodeid", "tonodeid"), ("sourceid", "targetid"), ("sourcenode", "targetnode")],
]
_WEIGHT_NAMES = {"w", "weight", "weights", "value", "count", "strength", "distance", "length", "cost"}
_ROWS_ABOVE_HEADER = 10

_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,99})(?:[.,]00?)?")
_SCIENTIFIC = re.compile(r"[0-9](?:\.[0-9]+)?e\+[0-9][0-9]")  # as R and numpy.savetxt write whole numbers
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+")


def read_network(
    path: FilePath,
    *,
    capacity: int | None = None,
    directed: bool | None = None,
    header: bool | None = None,
    sheet: str | None = None,
) -> Network:
    """Read an edge list, or a .graphml or .gml file. Nodes are ordered by label: integers, then text.

    Unless `directed` says otherwise, an edge list is undirected, and the other formats are as they declare.
    `header` says whether an edge list's first row names its columns, where that cannot be told.
    """
    suffix = Path(Path(path).name.lower().removesuffix(".gz")).suffix
    if suffix in (".graphml", ".xml", ".gml"):
        with naming(path):
            labels, ends, declared = _read_graph(read_bytes(path), suffix == ".gml")
    else:
        labels, ends = _labelled_ends(_edge_rows(read_table(path, header=False, sheet=sheet), header))
        declared = False
    nodes = [
        *sorted({label for label in labels if isinstance(label, int)}),
        *sorted({label for label in labels if isinstance(label, str)}),
    ]
    position = {node: i for i, node in enumerate(nodes)}
    ends = np.array([position[label] for label in labels])[ends]
    return Network.from_edges(nodes, ends, directed=declared if directed is None else directed, capacity=capacity)


def _label(text: str) -> Label:
    if whole := _WHOLE.fullmatch(text):
        return int(whole[1])
    if _SCIENTIFIC.fullmatch(text) and Decimal(text) == int(Decimal(text)):
        return int(Decimal(text))
    # Spellings that look the same are one node.
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def _read_graph(data: bytes, is_gml: bool) -> tuple[list[Label], NDArray[Any], bool]:
    import networkx as nx  # slow to import, and edge lists do without it

    with parsing("GML" if is_gml else "GraphML"):
        if is_gml:
            # networkx refuses repeated edges unless the file announces them.
            text = re.sub(r"(?m)^\s*graph\s*\[", r"\g<0> multigraph 1 ", decode(data), count=1)
            graph = nx.parse_gml(text, label="id")
        else:
            graph = nx.read_graphml(io.BytesIO(data))
    if not graph:
        raise InputError("has no nodes")
    names = [graph.nodes[node].get("label") for node in graph] if is_gml else [None]
    if None in names or len(set(map(str, names))) < len(names):
        names = list(graph)
    labels = [_label(str(name)) for name in names]
    if len(set(labels)) < len(labels):  # the file declares 1 and 1.0 as two nodes
        labels = list(map(str, names))
    position = {node: i for i, node in enumerate(graph)}
    ends = np.array([position[node] for edge in graph.edges() for node in edge], np.int64)
    return labels, ends, graph.is_directed()


def _edge_rows(table: pd.DataFrame, header: bool | None) -> pd.DataFrame:
    """The two columns of ends, without the header."""
    table = table.loc[:, (table != "").any()]
    if table.empty:
        raise InputError(f"{table.attrs['path']}: has no edges")
    if table.shape[1] < 2:
        raise row_error(table, table.index[0], "an edge needs two ends, and this row has one")
    if _is_matrix(table):
        raise row_error(table, table.index[0], "this starts an adjacency matrix; list one edge a row instead")
    if "names" in table.attrs:
        names = [table.attrs["names"][column] for column in table.columns]
    elif (at := _header_row(table, header)) is not None:
        names = table.iloc[at].tolist()
        below = table.iloc[at + 1 :]
        repeats = (below == names).all(axis=1)  # as in files joined end to end, unless nodes have these names
        table = below[~repeats] if repeats.any() and not _recur(table, at) else below
    else:
        _check_title(table)
        return table.iloc[:, :2]
    if table.empty:
        raise InputError(f"{table.attrs['path']}: has a header but no edges")
    return table.iloc[:, _end_columns(names, table.attrs["path"])]


def _is_matrix(table: pd.DataFrame) -> bool:
    """Whether the table is a square of numbers, with or without labels, that is unlike a few edges."""
    rows, width = table.shape
    if min(rows, width) < 3 or abs(rows - width) > 1:
        return False
    if table.iloc[0, 1:].tolist() == table.iloc[1:, 0].tolist() and not is_number(str(table.iloc[0, 0])):
        return True
    size = min(rows, width)
    cells = table.iloc[-size:, -size:].to_numpy()
    if not all(map(is_number, set(cells.flat))):
        return False
    zero = np.isin(cells, [cell for cell in set(cells.flat) if not cell.strip("0.,e+")])
    return bool(size > 5 or zero.diagonal().all() or (cells == cells.T).all() or (zero | (cells == "1")).all())


def _named_ends(names: Sequence[str]) -> list[int] | None:
    keys = [re.sub(r"[\W_]", "", name.casefold()) for name in names]
    return next(([keys.index(a), keys.index(b)] for a, b in _END_NAMES if a in keys and b in keys), None)


def _header_row(table: pd.DataFrame, header: bool | None) -> int | None:
    if header is not None:
        return 0 if header else None
    for at, row in enumerate(table.head(_ROWS_ABOVE_HEADER).to_numpy().tolist()):
        if _named_ends(row):
            return at
        if all(map(is_number, row[:2])) or _recur(table, at):
            break
    first, below = table.iloc[0].tolist(), table.iloc[1:200]
    numeric = [len(below) > 0 and all(is_number(cell) for cell in below[i] if cell) for i in below.columns]
    named = [bool(cell) and not is_number(cell) and numeric[i] for i, cell in enumerate(first)]
    if not first[0] and len(first) > 2 and below.iloc[:, 0].tolist() == list(map(str, range(len(below)))):
        return 0  # above the row numbers that pandas writes
    weight_is_named = any(name.casefold() in _WEIGHT_NAMES for name in first[2:]) and any(named[2:])
    if weight_is_named or (all(named[:2]) and not _recur(table, 0)):
        return 0
    if any(map(is_number, first)) or not all(first[:2]) or _recur(table, 0):
        return None
    raise row_error(
        table,
        table.index[0],
        f"{first[0][:40]!r} and {first[1][:40]!r} may be a header or an edge; "
        "name the columns 'from' and 'to', in this row's place or above it",
    )


def _recur(table: pd.DataFrame, at: int) -> bool:
    """Whether either end in this row is also in a different edge."""
    pair, ends = table.iloc[at, :2].tolist(), table.iloc[:, :2]
    return bool((ends.isin([end for end in pair if end]).any(axis=1) & (ends != pair).any(axis=1)).any())


def _end_columns(names: list[str], path: str) -> list[int]:
    if named := _named_ends(names):
        return named
    columns = [i for i, name in enumerate(names) if name and name.casefold() not in _WEIGHT_NAMES]
    if len(names) > 2 and len(columns) != 2:
        raise InputError(f"{path}: name the two columns that hold the ends of edges 'from' and 'to'")
    return columns if len(names) > 2 else [0, 1]


def _check_title(table: pd.DataFrame) -> None:
    """With no header to end it, a title above edges with text labels may itself be a broken edge."""
    if not all(is_number(cell) for cell in table.iloc[0, :2]):
        for line in table.attrs["title"]:
            raise row_error(table, line, "this is not an edge like those below; if it is a title, start it '# '")


def _labelled_ends(edges: pd.DataFrame) -> tuple[list[Label], NDArray[Any]]:
    """The label of each distinct spelling, and each edge as two indices into them."""
    codes, spellings = pd.concat([edges.iloc[:, 0], edges.iloc[:, 1]], ignore_index=True).factorize()
    ends = codes.reshape(2, -1).T
    labels = [_label(str(spelling)) for spelling in spellings.tolist()]
    words = {i: label for i, label in enumerate(labels) if isinstance(label, str)}
    among_integers = len(words) < len(labels)
    if among_integers and all(word in MISSING for word in words.values()):
        words = dict.fromkeys(words, "")  # R writes a missing end as NA, which would become a hub
    if faults := {i: fault for i, word in words.items() if (fault := _fault(word, among_integers))}:
        row, end = np.argwhere(np.isin(ends, list(faults)))[0]
        raise row_error(edges, edges.index[row], faults[ends[row, end]])
    return labels, ends


def _fault(label: str, among_integers: bool) -> str | None:
    if not label or (among_integers and re.fullmatch(rf"[-?]|{EXCEL_ERROR}", label)):
        return "an edge needs two ends, and this row lacks one"
    if " # " in label or "\n" in label:
        return f"{label[:40]!r} is no label; give comments lines of their own, and close quotes"
    if _ROUNDED.fullmatch(label):
        return f"the label {label} was rounded by a spreadsheet; save the column as text"
    unlike_others = not label.isascii() if label.isdecimal() else is_number(label) and label.lower() != "inf"
    if among_integers and unlike_others:
        return f"the label {label!r} is a number but not a plain integer, as others are"
    return None
