"""A table of scenarios: a row for each setting, and a column for each parameter."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from abm import kinds
from abm.declarations import MISSING
from abm.errors import InputError
from abm.experiments.designs import SCENARIO
from abm.parameters import Parameter
from abm.running import Constructor
from abm.tables import read_table, row_error
from abm.tables.files import naming


def scenario_axis(constructor: Constructor, scenarios: Any, fixed: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The checked rows of a file, a DataFrame or a list of dicts. A gap takes the fixed value, or the default."""
    from_file = isinstance(scenarios, str | os.PathLike)
    table = _read(constructor, scenarios) if from_file else scenarios
    if isinstance(table, pd.DataFrame):
        table = table.reset_index() if table.index.name == SCENARIO else table
        names = list(table.columns)
        given = [{k: v for k, v in row.items() if not _is_gap(v)} for row in table.to_dict("records")]
    elif isinstance(table, list | tuple) and all(isinstance(row, Mapping) for row in table):
        names, given = list(dict.fromkeys(name for row in table for name in row)), list(table)
    else:
        raise InputError("scenarios must be a file, a DataFrame or a list of dicts")
    if not given or not names:
        raise InputError(f"{scenarios} has no scenarios" if from_file else "there are no scenarios")
    parameters = {name: constructor.parameter(name) for name in names if name != SCENARIO}
    rows = []
    for number, row in enumerate(given):
        try:
            values = {name: _value(p, row, fixed, from_file) for name, p in parameters.items()}
        except InputError as error:
            if from_file and isinstance(table, pd.DataFrame):
                raise row_error(table, table.index[number], str(error)) from None
            raise InputError(f"scenario {number + 1}: {error}") from None
        rows.append(values | ({SCENARIO: str(row.get(SCENARIO) or "")} if SCENARIO in names else {}))
    return rows


def _is_gap(value: Any) -> bool:
    return value is None or value is pd.NA or (isinstance(value, float) and np.isnan(value))


def _read(constructor: Constructor, path: Any) -> pd.DataFrame:
    known = [SCENARIO, *constructor.parameters]
    texts = [SCENARIO, *(name for name, each in constructor.parameters.items() if each.kind is kinds.TEXT)]
    table = read_table(path, optional=known, others=True, text=texts)
    unknown = [heading for heading in table.columns if heading not in known]
    # A misspelt heading must not pass unseen, and leave its parameter at the default.
    with naming(path):
        for heading in table[unknown].dropna(axis=1, how="all").columns:
            constructor.parameter(heading)
    return table.drop(columns=unknown).replace("", None)


def _value(parameter: Parameter, row: Mapping[Any, Any], fixed: Mapping[str, Any], parse: bool) -> Any:
    if parameter.name not in row:
        if (value := fixed.get(parameter.name, parameter.default)) is MISSING:
            raise InputError(f"{parameter.name} has no value")
        return value
    value = row[parameter.name]
    if parse and isinstance(value, str):
        if parameter.kind is not kinds.TEXT and re.fullmatch(r"\([\d. ]+\)", value):
            raise InputError(f"{parameter.name} is {value}, which may mean a negative number; use a minus sign")
        return parameter.parse(value)
    # A column with a gap or a fraction in it holds its whole numbers as floats.
    if isinstance(value, float) and value.is_integer() and not isinstance(parameter.default, float):
        value = int(value)
    return parameter.check(value)
