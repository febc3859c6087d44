"""A model's NumPy arrays, with elements that behave as they do in compiled code."""

from typing import Any

import numpy as np

from abm import kinds

# NumPy would take None as a new axis, and read or write the whole array.
NO_POSITION = "an array was indexed with None: is this agent on the space?"


class ModelArray(np.ndarray[Any, Any]):
    """A view whose single elements are Python numbers, and are checked when written.

    NumPy's own scalars wrap round on overflow, divide by zero with a warning, and add True to True as True.
    """

    def __getitem__(self, index: Any) -> Any:
        if index is None:
            raise IndexError(NO_POSITION)
        found: Any = super().__getitem__(index)
        return found.item() if isinstance(found, np.generic) else found

    def __setitem__(self, index: Any, value: Any) -> None:
        if index is None:
            raise IndexError(NO_POSITION)
        if isinstance(value, int | float):
            value = kinds.number_kind(self.dtype).fit(value, "an element of this array")
        super().__setitem__(index, value)

    def __iter__(self) -> Any:
        return map(self.__getitem__, range(len(self)))

    def __array_wrap__(self, result: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if result is self:
            return self
        return result[()] if return_scalar else result.view(np.ndarray)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def model_array(values: Any) -> Any:
    """An array that compiled rules can index from a plain object of yours. A model's own arrays already are."""
    return with_python_numbers(np.array(values))


def with_python_numbers(value: Any) -> Any:
    """What a model stores when it is given this value."""
    if isinstance(value, np.number | np.bool_):
        return value.item()
    if type(value) is np.ndarray and value.ndim and kinds.number_kind(value.dtype) is not kinds.OBJECT:
        return value.view(ModelArray)
    return value
