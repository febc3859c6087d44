"""Python's built-ins, which are written in C, restated in the subset that compiles.

Tests hold each to the built-in's own results. They are never run by the interpreter.
"""

import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

from abm.engine.markers import unchecked

# From Python 3.12 `sum` carries the rounding error of floats along (Neumaier); from 3.14, of ints among them.
_COMPENSATES = sys.version_info >= (3, 12)
_COMPENSATES_INTS = sys.version_info >= (3, 14)


def fold(items: Any, total: Any, step: Callable[[Any, Any], Any], done: Callable[[Any], Any]) -> Any:
    """`total = step(total, item)` for each item, until `done(total)`. The engine supplies it."""
    raise NotImplementedError


def remainder(x: float, y: float) -> float:
    """C's fmod. The engine supplies it."""
    raise NotImplementedError


def real_floor(x: float) -> float:
    """C's floor. The engine supplies it."""
    raise NotImplementedError


def each(items: Any) -> Iterator[Any]:
    for item in items:  # noqa: UP028 (`yield from` does not compile)
        yield item


def _never(total: Any) -> bool:
    return False


def _as_is(total: Any) -> Any:
    return total


def _not(total: Any) -> bool:
    return not total


def _truth(total: Any, item: Any) -> bool:
    return bool(item)


def any_(items: Any, /) -> Any:
    return fold(items, False, _truth, _as_is)


def all_(items: Any, /) -> Any:
    return fold(items, True, _truth, _not)


def _add(state: Any, item: Any) -> Any:
    total, lost = state
    added = total + item
    if _COMPENSATES and type(total) is float and type(added) is not float:  # NumPy's scalars end the carrying
        return (total + lost if lost and math.isfinite(lost) else total) + item, 0.0
    if _COMPENSATES and type(total) is float and (_COMPENSATES_INTS or isinstance(item, float)):
        lost += (total - added) + item if abs(total) >= abs(item) else (item - added) + total
    return added, lost


def sum_(items: Any, /, start: Any = 0) -> Any:
    total, lost = fold(items, (start, 0.0), _add, _never)
    if _COMPENSATES and isinstance(total, float) and lost and math.isfinite(lost):
        return total + lost
    return total


def _multiply(total: Any, item: Any) -> Any:
    return total * item


def product(items: Any, /, start: Any = 1) -> Any:
    return fold(items, start, _multiply, _never)


def _better(state: Any, item: Any) -> Any:
    best, key, largest = state
    score = item if key is None else key(item)
    if best is None or (score > best[1] if largest else score < best[1]):
        return (item, score), key, largest
    return state


def extreme(items: Any, key: Any, largest: bool) -> Any:
    """The best item and its score, or None if there are no items."""
    return fold(items, (None, key, largest), _better, _never)[0]


def _first(found: Any, item: Any) -> Any:
    return (item,)


def first(items: Any) -> Any:
    return fold(items, None, _first, _as_is)


def skip_to_match(iterator: Any, test: Any) -> bool:
    for item in iterator:  # noqa: SIM110
        if item if test is None else test(item):
            return True
    return False


def _pairwise_sum(items: Any, start: int, count: int) -> Any:
    """Floats, added in NumPy's order."""
    if count > 128:
        half = count // 2 - count // 2 % 8
        return _pairwise_sum(items, start, half) + _pairwise_sum(items, start + half, count - half)
    total, end = -0.0, start + count - count % 8
    if count >= 8:
        lanes = [items[start + i] for i in range(8)]
        for i in range(start + 8, end):
            lanes[(i - start) % 8] += items[i]
        total = ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3])) + ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]))
    for i in range(end, start + count):
        total += items[i]
    return total


def numpy_sum(items: Any) -> Any:
    return 0.0 + _pairwise_sum([float(item) for item in items], 0, len(items))


def _append(target: Any, item: Any) -> Any:
    target.append(item)
    return target


def extend(target: Any, items: Any, /) -> None:
    if isinstance(items, list):
        for i in range(len(items)):  # it may be the target itself
            target.append(items[i])
    else:
        fold(items, target, _append, _never)


def listed(items: Any = (), /) -> list[Any]:
    result: list[Any] = []
    extend(result, items)
    return result


def repeated(result: Any, items: Any, times: int) -> Any:
    for _ in range(times if items else 0):
        extend(result, items)
    return result


def sliced(items: Any, start: Any, stop: Any, step: Any) -> list[Any]:
    count = len(items)
    step = 1 if step is None else step
    if step == 0:
        raise ValueError("slice step cannot be zero")
    low, high = (0, count) if step > 0 else (-1, count - 1)
    first = (low if step > 0 else high) if start is None else _clamped(start, count, low, high)
    end = (high if step > 0 else low) if stop is None else _clamped(stop, count, low, high)
    return [items[i] for i in range(first, end, step)]


def _clamped(index: int, count: int, low: int, high: int) -> int:
    return max(low, min(high, index + count if index < 0 else index))


def same(a: Any, b: Any) -> Any:
    """Equality as containers test it. They take a NaN as equal to that same object, which we cannot see."""
    if isinstance(a, float) and isinstance(b, float) and a != a and b != b:
        raise ArithmeticError("compiled code cannot tell one NaN from another; use engine='python'")
    return a == b


def position(items: Any, wanted: Any) -> int:
    for i in range(len(items)):
        if same(items[i], wanted):
            return i
    return -1


def _matches(state: Any, item: Any) -> Any:
    return same(item, state[1]), state[1]


def _has_matched(state: Any) -> Any:
    return state[0]


def contains(items: Any, wanted: Any) -> Any:
    return fold(items, (False, wanted), _matches, _has_matched)[0]


def count(items: Any, wanted: Any, /) -> int:
    return sum(same(item, wanted) for item in items)


def equal_lists(a: Any, b: Any) -> bool:
    return len(a) == len(b) and all(same(a[i], b[i]) for i in range(len(a)))


@unchecked
def reverse(items: Any, /) -> None:
    last = len(items) - 1
    for i in range(len(items) // 2):
        items[i], items[last - i] = items[last - i], items[i]


def sorted_(items: Any, /, *, key: Any = None, reverse: bool = False) -> list[Any]:
    result = listed(items)
    sort(result, key=key, reverse=reverse)
    return result


def sort(items: Any, /, *, key: Any = None, reverse: bool = False) -> None:
    """A stable merge sort. All stable sorts agree, so long as the keys are ordered."""
    keys = [item if key is None else key(item) for item in items]
    for score in keys:
        if not same(score, score):
            raise ArithmeticError("these keys have no order")
    size = len(keys)
    order, spare = list(range(size)), list(range(size))
    width = 1
    while width < size:
        for start in range(0, size, 2 * width):
            middle, end = min(start + width, size), min(start + 2 * width, size)
            left, right = start, middle
            for i in range(start, end):
                take_right = left == middle
                if left < middle and right < end:
                    earlier, later = keys[order[left]], keys[order[right]]
                    take_right = earlier < later if reverse else later < earlier
                spare[i] = order[right] if take_right else order[left]
                left, right = (left, right + 1) if take_right else (left + 1, right)
        order, spare = spare, order
        width *= 2
    unsorted = listed(items)
    for i in range(size):
        items[i] = unsorted[order[i]]


def whole_power(base: int, exponent: int) -> int:
    result = 1
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent:
            base *= base
    return result


def real_modulo(x: float, y: float) -> float:
    if 0.0 < x < y:  # the usual case on a torus, and far quicker than fmod
        return x
    rest = remainder(x, y)
    if not rest:
        return math.copysign(0.0, y)
    return rest + y if (y < 0.0) != (rest < 0.0) else rest


@unchecked
def real_floor_division(x: float, y: float) -> float:
    rest = remainder(x, y)
    quotient = (x - rest) / y
    if rest and (y < 0.0) != (rest < 0.0):
        quotient -= 1.0
    if not quotient:
        return math.copysign(0.0, x / y)
    floor = real_floor(quotient)
    return floor + 1.0 if quotient - floor > 0.5 else floor


def is_close(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    a, b = float(a), float(b)
    if rel_tol < 0.0 or abs_tol < 0.0:
        raise ValueError("tolerances must be non-negative")
    if a == b or math.isinf(a) or math.isinf(b):
        return a == b
    gap = abs(b - a)
    return gap <= abs(rel_tol * b) or gap <= abs(rel_tol * a) or gap <= float(abs_tol)


def is_integer(x: float, /) -> bool:
    return math.isfinite(x) and real_floor(x) == x


def bit_length(n: int, /) -> int:
    n, width = abs(n), 0
    while n >> width:
        width += 1
    return width


@unchecked
def range_length(start: int, stop: int, step: int) -> int:
    if step == 1:
        return stop - start if start < stop else 0
    if step > 0:
        return (stop - start - 1) // step + 1 if start < stop else 0
    return (start - stop - 1) // -step + 1 if start > stop else 0
