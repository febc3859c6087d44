"""Users' data as checked samples: rows, their labels, and what is done about missing values."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abm.errors import InputError, suggest

Missing: TypeAlias = Literal["raise", "drop", "keep"]
Floats: TypeAlias = NDArray[np.float64]
Positions: TypeAlias = NDArray[np.intp]


@dataclass(frozen=True)
class Sample:
    """Rows (an array, Series or DataFrame), and a label of each row for each role: strata, clusters or by."""

    rows: Any
    labels: dict[str, pd.Series[Any]]
    label_columns: dict[str, Hashable]  # for the roles that were given as a column of the rows

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, positions: Positions) -> Sample:
        labels = {role: each.take(positions) for role, each in self.labels.items()}
        return Sample(self.rows.take(positions, axis=0), labels, self.label_columns)

    def measured(self) -> Any:
        """The rows without the columns that only label them."""
        return self.rows.drop(columns=list(self.label_columns.values())) if self.label_columns else self.rows

    def numbers(self) -> Floats:
        """The measured columns, as a matrix."""
        rows = self.measured()
        if isinstance(rows, pd.DataFrame):
            if others := [str(name) for name, kind in rows.dtypes.items() if not _is_real(kind, rows[name])]:
                raise InputError(f"a named statistic needs numbers; leave out the columns {', '.join(others)}")
        elif not _is_real(rows.dtype, rows):
            raise InputError(f"a named statistic needs numbers, but the data are of type {rows.dtype}")
        if self.gaps().any():
            raise InputError("a named statistic cannot keep missing values; give missing='drop'")
        matrix = np.asarray(rows, float).reshape(len(rows), -1)
        if count := np.count_nonzero(np.isinf(matrix)):
            raise InputError(f"a named statistic needs finite numbers, but the data hold {count:,} infinite")
        return matrix

    def groups(self) -> dict[Any, Sample]:
        """The sample of each label of `by`, in the labels' order."""
        codes, labels = pd.factorize(self.labels["by"], sort=True, use_na_sentinel=False)
        members = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
        return {label: self.take(rows) for label, rows in zip(labels, members, strict=True)}

    def gaps(self) -> NDArray[np.bool_]:
        """Which rows have a missing value or label."""
        gaps: NDArray[np.bool_] = np.asarray(pd.isna(self.rows)).reshape(len(self), -1).any(axis=1)
        for labels in self.labels.values():
            gaps |= labels.isna().to_numpy()
        return gaps


def read_samples(data: Any, paired: bool, missing: Missing, **labels: Any) -> tuple[list[Sample], list[str]]:
    """The samples, several if `data` is a tuple of them, and notes on what was left out."""
    check_choice("missing", missing, ("raise", "drop", "keep"))
    parts = sample_parts(data)
    samples = []
    for place, part in enumerate(parts):
        own = {role: _own(role, given, place, len(parts)) for role, given in labels.items() if given is not None}
        samples.append(_sample(as_rows(part), own))
    gaps = [sample.gaps() for sample in samples]
    if paired:
        _check_pairs(samples)
        gaps = [np.logical_or.reduce(gaps)] * len(samples)
    counted = gaps[:1] if paired else gaps
    count = sum(int(each.sum()) for each in counted)
    if not count:
        return samples, []
    share = f"{count:,} of {sum(map(len, counted)):,} rows"
    if missing == "raise":
        advice = "give missing='drop' to leave those rows out, or 'keep' if your function deals with them"
        raise InputError(f"values are missing in {share}{_columns_with_gaps(samples)}; {advice}")
    if missing == "keep":
        return samples, [f"Values are missing in {share}, which were kept."]
    if any(each.all() for each in gaps):
        raise InputError(f"every row of a sample has a missing value{_columns_with_gaps(samples)}")
    kept = [sample.take(np.flatnonzero(~each)) for sample, each in zip(samples, gaps, strict=True)]
    return kept, [f"Values are missing in {share}, which were left out."]


def sample_parts(data: Any) -> tuple[Any, ...]:
    return data if isinstance(data, tuple) and data and np.ndim(data[0]) else (data,)


def as_rows(data: Any) -> Any:
    rows: Any
    if isinstance(data, dict):
        data = pd.DataFrame(data)
    if isinstance(data, pd.Series | pd.DataFrame):
        rows = data.copy(deep=False)
        rows.attrs = {}  # pandas copies these in every operation
    elif isinstance(data, list) and data and isinstance(data[0], np.ndarray | pd.Series | pd.DataFrame):
        raise InputError("a list of arrays may be samples or rows; give samples as a tuple, or rows as one array")
    elif isinstance(data, np.ma.MaskedArray):
        rows = np.ma.filled(data.astype(float), np.nan)
    else:
        try:
            rows = np.asarray(data)
        except ValueError:
            raise InputError("the rows differ in length; give several samples as a tuple, as in (a, b)") from None
        if rows.ndim == 0:
            raise InputError(f"the data must be an array, a Series or a DataFrame, not {type(data).__name__}")
    if rows.size == 0:
        raise InputError("the sample is empty")
    return rows


def check_choice(name: str, given: Any, choices: tuple[str, ...]) -> None:
    if given not in choices:
        raise InputError(f"{name} cannot be {given!r}; {suggest(str(given), map(str, choices))}")


def _own(role: str, given: Any, place: int, samples: int) -> Any:
    if samples == 1 or not isinstance(given, tuple):
        return given
    if len(given) != samples:
        raise InputError(f"{role} must have one set of labels for each of the {samples} samples")
    return given[place]


def _sample(rows: Any, given: dict[str, Any]) -> Sample:
    labels, columns = {}, {}
    for role, each in given.items():
        if np.ndim(each) == 0:
            if not isinstance(rows, pd.DataFrame):
                raise InputError(f"{role}={each!r} names a column, but the data are not a DataFrame")
            if each not in rows:
                raise InputError(f"{role}: there is no column {each!r}; {suggest(str(each), map(str, rows))}")
            columns[role], each = each, rows[each]
        if np.shape(each) != (len(rows),):
            raise InputError(f"{role} must be one column's name, or a label for each of the {len(rows):,} rows")
        _check_order(rows, each, f"the data and {role}")
        labels[role] = pd.Series(each)
    return Sample(rows, labels, columns)


def _check_pairs(samples: list[Sample]) -> None:
    if len({len(sample) for sample in samples}) > 1:
        sizes = " and ".join(f"{len(sample):,}" for sample in samples)
        raise InputError(f"paired samples must be of one length, not {sizes}")
    for sample in samples[1:]:
        _check_order(samples[0].rows, sample.rows, "the paired samples")


def _check_order(first: Any, second: Any, both: str) -> None:
    """Rows are matched by position, where pandas would match them by index."""
    if isinstance(first, pd.Series | pd.DataFrame) and isinstance(second, pd.Series | pd.DataFrame):
        if not first.index.equals(second.index) and first.index.isin(second.index).all():
            raise InputError(f"{both} have the same index in different orders; sort them alike")


def _columns_with_gaps(samples: list[Sample]) -> str:
    tables = [sample.rows for sample in samples if isinstance(sample.rows, pd.DataFrame)]
    names = dict.fromkeys(str(name) for table in tables for name in table.columns[table.isna().any()])
    return f" (in {', '.join(names)})" if names else ""


def _is_real(kind: Any, values: Any) -> bool:
    if kind.kind != "O":
        return kind.kind in "biuf"
    held = pd.api.types.infer_dtype(np.ravel(values))
    return held in ("integer", "floating", "mixed-integer-float", "decimal", "boolean")
