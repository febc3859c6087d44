"""Values as table columns, typed in a way that does not depend on how runs were batched."""

from __future__ import annotations

import enum
import json
import numbers
import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from abm.experiments.fingerprints import fingerprint

# These have spaces, so that no parameter can have the same name.
KEY, ORDER, ERROR, TRACEBACK = "setting key", "setting order", "error message", "error traceback"
RUN_COLUMNS = ("replicate", "seed", "status", "time")
FINISHED, STOPPED, FAILED = "finished", "stopped", "failed"

_NUMBERS = (pa.null(), pa.bool_(), pa.int64(), pa.float64())  # each holds those before it
_LIST = pa.list_(pa.float64())
_TYPES = {type(None): pa.null(), bool: pa.bool_(), int: pa.int64(), float: pa.float64(), list: _LIST, str: pa.string()}
_LONGEST_LABEL = 60


def label(value: Any) -> Any:
    """A parameter's value as a table shows it: itself if it is a number or text, or else a name for it."""
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if all(hasattr(value, name) for name in ("dist", "args", "kwds")):  # a SciPy distribution
        arguments = [*map(str, value.args), *(f"{name}={part}" for name, part in value.kwds.items())]
        text = f"{value.dist.name}({', '.join(arguments)})"
    else:
        text = str(getattr(value, "__name__", None) or repr(value))
    if len(text) > _LONGEST_LABEL or any(mark in text for mark in ("<", "\n", "...")):
        return f"{type(value).__name__} {fingerprint(value)[:8]}"
    return text


def _cell(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, numbers.Integral):
        return int(value) if -(2**63) <= int(value) < 2**63 else str(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, list | tuple) and all(isinstance(part, numbers.Real) for part in value):
        return [float(part) for part in value]
    if isinstance(value, dict | list | tuple):
        try:
            return json.dumps(value, default=_cell)
        except (TypeError, ValueError):
            pass
    return str(value).encode(errors="backslashreplace").decode()


def _as_text(cell: Any) -> str | None:
    if isinstance(cell, int | float):  # one spelling, whether or not an earlier batch had made it a float
        return repr(float(cell)).removesuffix(".0")
    return None if cell is None else str(cell)


def common_type(types: Iterable[pa.DataType]) -> pa.DataType:
    found = {_LIST if pa.types.is_list(each) else each for each in types} - {pa.null()}
    if found.issubset(_NUMBERS):
        return max(found, key=_NUMBERS.index, default=pa.null())
    return _LIST if found == {_LIST} else pa.string()


def column(values: Sequence[Any]) -> pa.Array:
    """Numbers, truths, lists of numbers and text keep their types. Anything else, or a mixture, is text."""
    classes = set(map(type, values))
    if classes <= {type(None)}:
        return pa.nulls(len(values))
    if classes <= {float, np.float64}:
        return pa.array(np.array(values, np.float64))
    if classes == {int} and min(values) >= -(2**63) and max(values) < 2**63:
        return pa.array(np.array(values, np.int64))
    cells = [_cell(value) for value in values]
    wanted = common_type(_TYPES[cls] for cls in set(map(type, cells)))
    convert = {pa.string(): _as_text, pa.float64(): float, pa.int64(): int}.get(wanted)
    return pa.array([cell if cell is None or convert is None else convert(cell) for cell in cells], wanted)


def common_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    types: dict[str, set[pa.DataType]] = {}
    for schema in schemas:
        for name, each in zip(schema.names, schema.types, strict=True):
            types.setdefault(name, set()).add(each)
    return pa.schema({name: common_type(found) for name, found in types.items()})


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    def fitted(name: str, wanted: pa.DataType) -> Any:
        if name not in table.column_names:
            return pa.nulls(len(table), wanted)
        if wanted == pa.string() and table[name].type != wanted:
            return pa.array(map(_as_text, table[name].to_pylist()), wanted)
        return table[name].cast(wanted, safe=False)

    return table if table.schema == schema else pa.table([fitted(f.name, f.type) for f in schema], schema)


def stacked(tables: Sequence[pa.Table]) -> pa.Table:
    schema = common_schema(table.schema for table in tables)
    return pa.concat_tables([conformed(table, schema) for table in tables])
