"""A regression's uncertainty, carried to the quantities that people ask about (King, Tomz and Wittenberg 2000)."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from abm.errors import InputError, suggest
from abm.progress import progress_bar
from abm.stats.bayes.regressions import Cases, Fitted, Linear, Link, Regression
from abm.stats.bayes.simulated import MOST_DRAWS, Simulated, check_room
from abm.stats.checks import check_count, check_level, check_sample, seeded
from abm.stats.priors import Floats

At = pd.DataFrame | Mapping[Any, Any] | None
Term = tuple[pd.DataFrame, Floats | float]  # rows, and what the expected outcome of each is multiplied by

_STEP = 1e-6  # of a numerical derivative, as a share of the variable's size
_MOST_ROWS = 10_000_000


@dataclass(repr=False, eq=False, kw_only=True)
class Coefficients(Simulated):
    """In each method, `at` gives cases: a table, or a dict of values whose every combination is a case.

    A variable that `at` leaves out keeps the value that it has in each fitted row, and the result is their average.
    """

    regression: Regression

    def predict(self, at: At = None) -> Simulated:
        """The expected outcome of each case."""
        table = self._table(at)
        cases = self._cases(table)
        return self._result("Expected outcome", self._sum(cases, [(cases.rows, 1.0)], _labels(table, "average")), table)

    def first_difference(self, variable: Hashable, start: Any, end: Any, at: At = None) -> Simulated:
        """The change in the expected outcome of each case when `variable` goes from `start` to `end`."""
        self._check_variable(variable)
        if not (pd.api.types.is_scalar(start) and pd.api.types.is_scalar(end)):
            raise InputError(f"a first difference goes from one value of {variable} to one other")
        table = self._table(at)
        cases = self._cases(table, unless=variable)
        label, terms = _change(cases.rows, variable, start, end)
        what = "First difference" + (f" ({label})" if len(table.columns) else "")
        return self._result(what, self._sum(cases, terms, _labels(table, label)), table, variable)

    def marginal_effects(self, variables: str | Sequence[Hashable] | None = None, at: At = None) -> Simulated:
        """Each variable's average marginal effect, through every term of the formula that it enters.

        For a number that is the slope; for a category, or a 0 or 1, the change from the first level to the others.
        """
        chosen = self.regression.variables if variables is None else variables
        names = [chosen] if isinstance(chosen, str) else list(chosen)
        if not names:
            raise InputError("there are no variables to find the effects of")
        for name in names:
            self._check_variable(name)
        table = self._table(at)
        cases = self._cases(table)
        # A table of all the variables is the data to average over. Otherwise each of its cases is reported.
        pooled = isinstance(at, pd.DataFrame) and not self._left_out(table)
        labels = _labels(table.iloc[:1, :0] if pooled else table, "average")
        seen = self.regression.fitted_cases().rows if isinstance(self.regression, Fitted) else cases.rows
        effects = {
            label: self._sum(cases, terms, labels)
            for name in names
            for label, terms in self._effects(cases.rows, name, seen[name])
        }
        joined = pd.concat(effects, axis=1, names=["variable"])
        if pooled or table.columns.empty:
            joined = joined.droplevel(1, axis=1)
        return self._result("Average marginal effects", joined, table)

    def _effects(self, rows: pd.DataFrame, name: Hashable, seen: pd.Series[Any]) -> Iterator[tuple[str, list[Term]]]:
        is_number = pd.api.types.is_numeric_dtype(seen) and not self.regression.is_factor(name)
        if not is_number or set(seen.unique()) == {0, 1}:
            first, *others = seen.drop_duplicates().sort_values()
            yield from (_change(rows, name, first, other) for other in others)
            return
        values, least, most = rows[name].to_numpy(float), float(seen.min()), float(seen.max())
        usual = _STEP * (float(np.std(seen.to_numpy(float))) or abs(most) or 1.0)
        step = np.where(values == 0, usual, np.clip(1e-3 * np.abs(values), 1e-3 * usual, usual))  # a log bends near 0
        # At an end of the data, look only inwards: a spline or a root may be undefined beyond it.
        below = np.where((values == least) & (least < most), values, values - step)
        above = np.where((values == most) & (least < most), values, values + step)
        yield (
            str(name),
            [(_with(rows, name, above), 1 / (above - below)), (_with(rows, name, below), 1 / (below - above))],
        )

    def _table(self, at: At) -> pd.DataFrame:
        """A row for each case, and a column for each variable that is set."""
        if at is None or (isinstance(at, Mapping) and not at):
            return pd.DataFrame(index=[0])
        if isinstance(at, Mapping):
            for name in at:
                self._check_variable(name)
            sides = [list(values) if pd.api.types.is_list_like(values) else [values] for values in at.values()]
            _check_rows(np.prod([float(len(side)) for side in sides]))
            at = pd.MultiIndex.from_product(sides).to_frame(index=False, name=list(at))
        if not isinstance(at, pd.DataFrame):
            raise InputError(f"at must be a DataFrame of cases or a dict of values, not {type(at).__name__}")
        table = at[[name for name in at if name in self.regression.variables]]
        if len(table.columns) < len(at.columns) and (absent := self._left_out(table)):
            # A table may carry other columns, but then one of them may be a variable that is misspelt.
            raise InputError(f"at has no column {absent[0]!r}; add it, or drop the columns that are not variables")
        if table.empty:
            raise InputError("at has no cases")
        if gaps := [str(name) for name in table if table[name].isna().any()]:
            raise InputError(f"at has missing values in {', '.join(gaps)}; drop or replace them")
        return table

    def _cases(self, table: pd.DataFrame, unless: Hashable = None) -> Cases:
        """An equal block of rows for each case in turn."""
        if not self._needs_fitted_rows(table, unless):
            return Cases(table, np.ones(len(table)), np.zeros(len(table)))
        fitted = self.regression.fitted_cases()
        _check_rows(len(table) * len(fitted.rows))
        case, row = np.divmod(np.arange(len(table) * len(fitted.rows)), len(fitted.rows))
        rows = fitted.rows.iloc[row].reset_index(drop=True)
        rows[table.columns] = table.iloc[case].reset_index(drop=True)
        return Cases(rows, fitted.weights[row], fitted.offset[row])

    def _sum(self, cases: Cases, terms: Sequence[Term], labels: pd.Index[Any]) -> pd.DataFrame:
        """The sum of the terms, averaged in a block of rows for each label: at the estimates, then at each draw."""
        check_room(len(self.draws), len(labels))
        weights = cases.weights.reshape(len(labels), -1)
        shares = (weights / weights.sum(axis=1, keepdims=True)).ravel()
        stacked = np.vstack([np.column_stack([self.regression.design(rows), cases.offset]) for rows, _ in terms])
        # Survey data repeat the same few rows many times over, and each needs predicting once.
        distinct, place = np.unique(stacked, axis=0, return_inverse=True)
        block = np.tile(np.arange(len(labels)).repeat(weights.shape[1]), len(terms))
        mix = sparse.csr_array((np.concatenate([shares * factor for _, factor in terms]), (block, place.ravel())))
        design, offset = np.asfortranarray(distinct[:, :-1]), distinct[:, -1].copy()

        sums = []
        with progress_bar("Predicting", len(self.draws)) as progress:
            for coefficients in np.vstack([self.regression.estimates, self.draws]):
                sums.append(mix @ self.regression.outcome(coefficients, design, offset))
                if progress:
                    progress(len(sums) - 1)
        if sums[0].ndim == 1:
            return pd.DataFrame(np.array(sums), columns=labels)
        by_outcome = {
            i: pd.DataFrame(part, columns=labels) for i, part in enumerate(np.moveaxis(np.array(sums), -1, 0))
        }
        joined = pd.concat(by_outcome, axis=1, names=["outcome"])
        return joined.reorder_levels([*range(1, joined.columns.nlevels), 0], axis=1)

    def _result(self, what: str, sums: pd.DataFrame, table: pd.DataFrame, unless: Hashable = None) -> Simulated:
        notes = list(self.notes)
        if self.regression.has_offset and not self._needs_fitted_rows(table, unless):
            notes.append("These are for an exposure of 1 and an offset of 0.")
        draws = sums.iloc[1:].reset_index(drop=True)
        estimate = sums.iloc[0].rename("estimate")
        return Simulated(what=what, draws=draws, estimate=estimate, level=self.level, seed=self.seed, notes=notes)

    def _needs_fitted_rows(self, table: pd.DataFrame, unless: Hashable) -> bool:
        """With no `at`, a fit's rows still bring their offsets."""
        return bool(self._left_out(table, unless)) or (table.columns.empty and self.regression.has_offset)

    def _left_out(self, table: pd.DataFrame, unless: Hashable = None) -> list[Hashable]:
        return [name for name in self.regression.variables if name not in table and name != unless]

    def _check_variable(self, name: Hashable) -> None:
        if name not in (variables := self.regression.variables):
            raise InputError(f"the model has no variable {name!r}; {suggest(str(name), map(str, variables))}")


def simulate_coefficients(
    fit: Any,
    covariance: Any = None,
    *,
    link: Link | None = None,
    draws: int = 5000,
    level: float = 0.95,
    rng: Any = None,
) -> Coefficients:
    """Draws of a regression's coefficients from their sampling distribution, to predict and compare with.

    `fit` is a statsmodels result. Or it is estimates, with their `covariance` and a `link`: "identity" (the default),
    "logit", "probit", "log", or a function from the linear predictor to the expected outcome.
    """
    regression: Regression
    if hasattr(fit, "model") and hasattr(fit, "params"):
        if covariance is not None or link is not None:
            raise InputError("a fit brings its own covariance and link; for a robust covariance, fit with cov_type")
        regression = Fitted(fit)
    elif covariance is None:
        raise InputError("give the result of a statsmodels model's fit(), or estimates and their covariance")
    else:
        regression = Linear(fit, covariance, "identity" if link is None else link)
    estimates, level = regression.estimates, check_level(level)
    draws = check_count("draws", draws, MOST_DRAWS, 2)
    check_room(draws, len(estimates))
    seed, generator = seeded(rng)
    errors = _normal_errors(regression.covariance, len(estimates), draws, generator)
    if freedom := regression.degrees_of_freedom:
        errors /= np.sqrt(generator.chisquare(freedom, (draws, 1)) / freedom)
    return Coefficients(
        what="Simulated coefficients",
        draws=pd.DataFrame(estimates.to_numpy() + errors, columns=estimates.index),
        estimate=estimates,
        level=level,
        seed=seed,
        notes=regression.notes(),
        regression=regression,
    )


def _normal_errors(given: Any, size: int, draws: int, generator: np.random.Generator) -> Floats:
    covariance = check_sample("the covariance", given, dimensions=(1, 2))
    if covariance.shape != (size, size):
        raise InputError(f"{size} estimates need a {size} x {size} covariance, but its shape is {covariance.shape}")
    # As correlations, so that a coefficient of a far smaller size is not lost in another's rounding.
    spread = np.sqrt(np.abs(covariance.diagonal()))
    units = np.where(spread > 0, spread, 1)
    correlation = covariance / np.outer(units, units)
    try:
        errors = generator.multivariate_normal(np.zeros(size), correlation, draws, check_valid="raise", tol=1e-6)
    except ValueError:
        raise InputError("the covariance must be symmetric and positive semi-definite") from None
    return errors * spread


def _change(rows: pd.DataFrame, variable: Hashable, start: Any, end: Any) -> tuple[str, list[Term]]:
    shown = " to ".join(f"{value:g}" if isinstance(value, float) else str(value) for value in (start, end))
    return f"{variable}: {shown}", [(_with(rows, variable, end), 1.0), (_with(rows, variable, start), -1.0)]


def _with(rows: pd.DataFrame, variable: Hashable, values: Any) -> pd.DataFrame:
    changed = rows.copy()
    changed[variable] = values
    return changed


def _labels(table: pd.DataFrame, otherwise: str) -> pd.Index[Any]:
    if table.columns.empty:
        return pd.Index([otherwise])
    return pd.MultiIndex.from_frame(table) if len(table.columns) > 1 else pd.Index(table.iloc[:, 0])


def _check_rows(count: float) -> None:
    if count > _MOST_ROWS:
        raise InputError(f"that would predict {count:,.0f} rows, and the limit is {_MOST_ROWS:,}; give fewer cases")
