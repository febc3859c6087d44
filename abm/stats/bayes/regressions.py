"""What simulation needs of a fitted regression: from variables to a design matrix, and from that to the outcome."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from abm.errors import InputError, suggest
from abm.stats.checks import check_sample
from abm.stats.priors import Floats

Link = str | Callable[[Floats], Floats]

_INVERSE_LINKS: dict[str, Callable[[Floats], Floats]] = {
    "identity": np.asarray,
    "logit": special.expit,
    "probit": special.ndtr,
    "log": np.exp,
}
_INTERCEPTS = {"intercept", "(intercept)", "const", "_cons"}
_NAME = re.compile(
    r"""Q\((["'])(.*?)\1\) | `(.*?)`     # a quoted name
    | "[^"]*" | '[^']*'                  # text, which names nothing
    | (?<![\w.])(\w+)(?![\w(]|\s*=[^=])  # a plain name, but not an attribute, a function or a keyword
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Cases:
    """Rows to predict for."""

    rows: pd.DataFrame
    weights: Floats
    offset: Floats


class Regression(ABC):
    estimates: pd.Series[float]
    covariance: Any
    degrees_of_freedom: float | None = None  # given if the coefficients follow a t distribution
    has_offset = False

    @property
    @abstractmethod
    def variables(self) -> list[Hashable]: ...

    @abstractmethod
    def fitted_cases(self) -> Cases: ...

    @abstractmethod
    def outcome(self, coefficients: Floats, design: Floats, offset: Floats) -> Floats:
        """The expected outcome of each row, or a row of probabilities if the outcome is a category."""

    @abstractmethod
    def design(self, rows: pd.DataFrame) -> Floats: ...

    def is_factor(self, variable: Hashable) -> bool:
        return False

    def notes(self) -> list[str]:
        return []


class Linear(Regression):
    """Estimates and a covariance from anywhere. Each coefficient multiplies the column of its name."""

    def __init__(self, estimates: Any, covariance: Any, link: Link) -> None:
        if not (callable(link) or (isinstance(link, str) and link in _INVERSE_LINKS)):
            raise InputError(f"there is no link {link!r}; {suggest(str(link), _INVERSE_LINKS)}")
        self._inverse_link = link if callable(link) else _INVERSE_LINKS[link]
        labelled = isinstance(estimates, pd.Series | dict)
        given = pd.Series(estimates) if labelled else estimates
        values = check_sample("the estimates", given)
        self.estimates = pd.Series(values, given.index if labelled else None)
        if labelled and isinstance(covariance, pd.DataFrame):
            names = self.estimates.index
            if not set(names) == set(covariance.index) == set(covariance.columns):
                raise InputError("the covariance's rows and columns must have the names of the estimates")
            covariance = covariance.loc[names, names]
        self.covariance = covariance

    @property
    def variables(self) -> list[Hashable]:
        return [name for name in self.estimates.index if str(name).lower() not in _INTERCEPTS]

    def fitted_cases(self) -> Cases:
        raise InputError("estimates come without their data, so give the rows to predict for, as at=")

    def design(self, rows: pd.DataFrame) -> Floats:
        return check_sample("at", rows.reindex(columns=self.estimates.index, fill_value=1.0), dimensions=(2,))

    def outcome(self, coefficients: Floats, design: Floats, offset: Floats) -> Floats:
        return self._inverse_link(design @ coefficients + offset)


class Fitted(Regression):
    """A statsmodels fit. Its own model predicts, so every family and link is the one that was fitted."""

    def __init__(self, fit: Any) -> None:
        self._fit, self._model = fit, fit.model
        self._shape = np.shape(fit.params)
        try:
            self.covariance = fit.cov_params()
        except (AttributeError, ValueError, NotImplementedError):
            raise InputError("this fit has no covariance of its coefficients, as a regularised one has none") from None
        names = getattr(self.covariance, "index", None)
        if names is None and len(self._model.data.param_names) == np.size(fit.params):
            names = self._model.data.param_names
        self.estimates = pd.Series(check_sample("the fit's coefficients", np.ravel(fit.params, order="F")), names)
        if getattr(fit, "use_t", False):
            self.degrees_of_freedom = getattr(fit, "df_resid_inference", None) or fit.df_resid
        # statsmodels keeps an exposure as its log.
        offsets = [getattr(self._model, name, None) for name in ("offset", "exposure")]
        self._offset = sum(np.asarray(offset, float) for offset in offsets if offset is not None)
        self.has_offset = bool(np.any(self._offset))
        formula = getattr(self._model, "formula", None)
        self._terms = None if formula is None else str(formula).partition("~")[2]

    @cached_property
    def variables(self) -> list[Hashable]:
        if self._terms is None:
            return [name for name in self._columns if str(name).lower() not in _INTERCEPTS]
        return [name for name in dict.fromkeys(_names_in(self._terms)) if name in self._model.data.frame]

    def fitted_cases(self) -> Cases:
        weights = getattr(self._model, "freq_weights", 1.0)
        ones = np.ones(len(self._rows))
        return Cases(self._rows, weights * ones, self._offset * ones)

    def design(self, rows: pd.DataFrame) -> Floats:
        if self._terms is None:
            filled = rows.reindex(columns=self._columns, fill_value=1.0)
            return check_sample("at", filled, dimensions=(2,))
        _ = self._rows  # refuses a formula that would give wrong answers here
        return self._by_formula(rows)

    def outcome(self, coefficients: Floats, design: Floats, offset: Floats) -> Floats:
        options = {"offset": offset} if self.has_offset else {}
        return np.asarray(self._model.predict(coefficients.reshape(self._shape, order="F"), exog=design, **options))

    def is_factor(self, variable: Hashable) -> bool:
        return any(
            _names_in(inside) == [variable] for inside in re.findall(r"\bC\((Q\(.*?\)|[^,)]*)", self._terms or "")
        )

    def notes(self) -> list[str]:
        notes = []
        reported = getattr(self._fit, "mle_retvals", None) or {}
        if not (reported.get("converged", True) and getattr(self._fit, "converged", True)):
            notes.append("The fit did not converge, so do not trust these figures.")
        exog = self._model.exog
        if exog is not None and np.linalg.matrix_rank(exog / np.abs(exog).max(axis=0).clip(1e-300)) < exog.shape[1]:
            notes.append("Some predictors are collinear, so their separate coefficients and effects mean nothing.")
        return notes

    @property
    def _columns(self) -> list[Hashable]:
        # statsmodels names other parameters here too: zero inflation before the columns, a dispersion after.
        names = self._model.exog_names[getattr(self._model, "k_inflate", 0) :]
        return list(names[: self._exog.shape[1]])

    @cached_property
    def _exog(self) -> Floats:
        """The design of the fit, once the model is known to predict from a design alone, and row by row."""
        exog, estimates = self._model.exog, np.asarray(self.estimates, float)
        try:
            own = np.asarray(self._model.predict(estimates.reshape(self._shape, order="F")))
            offset = self._offset + np.zeros(len(exog))
            predicts = np.allclose(self.outcome(estimates, exog[1:], offset[1:]), own[1:], atol=0)
        except (TypeError, ValueError, IndexError, AttributeError, NotImplementedError):
            predicts = False
        if not predicts:
            raise InputError(
                f"this {type(self._model).__name__} does not predict from one table of predictors; "
                "compute what you need from the coefficients' draws"
            )
        return np.asarray(exog, float)

    @cached_property
    def _rows(self) -> pd.DataFrame:
        exog = self._exog
        if self._terms is None:
            return pd.DataFrame(exog, columns=self._columns)[self.variables]
        rows = pd.DataFrame(self._model.data.frame)[self.variables]
        rows = rows.iloc[np.delete(np.arange(len(rows)), getattr(self._model.data, "missing_row_idx", []))]
        if len(rows) != len(exog) or not np.allclose(self._by_formula(rows), exog, rtol=1e-9, atol=1e-12):
            raise InputError("the data have changed since this model was fitted; fit it again")
        for row in {0, len(rows) // 2, len(rows) - 1}:
            try:
                alone = self._by_formula(rows.iloc[[row]])
            except InputError:
                alone = np.array(np.nan)
            if not np.allclose(alone, exog[row]):
                raise InputError(
                    "a term of the formula depends on more than its own row of the data, as x - x.mean() or an array "
                    "from outside the data does; make it a column of the data, or use center() or standardize()"
                )
        return rows

    def _by_formula(self, rows: pd.DataFrame) -> Floats:
        try:
            # This is the first half of `fit.predict`, which has no public name. It hides patsy or formulaic.
            with np.errstate(all="ignore"):
                design = self._fit._transform_predict_exog(rows.reset_index(drop=True))[0]
        except Exception as error:  # each formula library has errors of its own
            cause = str(error.__cause__ or error).splitlines()[0]
            raise InputError(f"the formula cannot be applied to these rows: {cause}") from error
        return check_sample("the formula's result for these rows", design, dimensions=(2,))


def _names_in(terms: str) -> list[str]:
    return [quoted or ticked or plain for _, quoted, ticked, plain in _NAME.findall(terms)]
