"""Global arrays, whose elements are NumPy's scalars in the interpreter."""

import itertools
import math
import operator

import numpy as np
import pytest
from support import assert_same, compiled, model_of, run_both

import abm

PAYOFF = np.array([[3, 0], [5, 1]])
REALS = np.array([0.1, -7.5, 2.0**53, 1 / 3])
WHOLES = np.array([3, -7, 2**53 + 1, 1])
SMALL = np.array([100, 120], np.int8)
MASK = np.array([True, True])
RATE = np.exp(-1.5)


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "floordiv", "mod", "lt", "eq"])
def test_arithmetic_is_numpys(name):
    symbol = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "lt": "<", "eq": "=="}
    pairs = ["REALS[i] ? REALS[j]", "WHOLES[i] ? REALS[j]", "WHOLES[i] ? (j + 2)", "2.5 ? WHOLES[j]", "RATE ? (i + 1)"]
    function = eval("lambda i, j: (" + ", ".join(pairs).replace("?", symbol[name]) + ")")
    assert function(0, 1)[0] == getattr(operator, name)(0.1, -7.5)
    assert_same(function, *itertools.product(range(4), repeat=2))


def test_conversions_loops_and_errors():
    def use(i):
        return int(SMALL[i]) * 2, math.sqrt(REALS[0]), not MASK[i], max(WHOLES), min(RATE, i), PAYOFF.shape, len(REALS)

    assert_same(use, (0,), (-1,), (2,))


@pytest.mark.parametrize(
    "function",
    [lambda: SMALL[0] + SMALL[1], lambda: MASK[0] + MASK[1], lambda: (REALS[0] > 0) + (RATE > 0), lambda: sum(REALS)],
)
def test_what_numpy_does_its_own_way_is_refused_or_matched(function):
    try:
        result = compiled(function)()
    except abm.CompileError as refusal:
        assert "NumPy scalar" in str(refusal)
    else:
        assert (type(result), result) == (type(function()), function())


def test_a_table_of_payoffs_and_a_change_to_it(monkeypatch):
    class Player(abm.Agent):
        score: float = 0.0

        def step(self):
            self.score += PAYOFF[self.unique_id % 2, self.random.randrange(2)] * RATE

    monkeypatch.setitem(globals(), "PAYOFF", PAYOFF.copy())
    model = run_both(model_of(Player))
    before = model.column(Player, "score")
    PAYOFF[:] = 100
    model.step()
    np.testing.assert_array_equal(model.column(Player, "score"), before + 100 * RATE)
