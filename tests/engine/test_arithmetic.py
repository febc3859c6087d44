"""Each operation on numbers gives Python's result bit for bit, or raises what Python raises."""

import itertools
import math
import operator
import random

import pytest
from support import compiled, outcome

from abm.engine.operations.mathematics import BORROWED, FROM_LIBM

INTS = [0, 1, -1, 2, -3, 7, 63, 64, -100, 2**31, 2**53 + 1, -(2**53) - 1, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.5, 1e-320, 1e308, 2.0**53, 2.0**63, -(2.0**63)]
FLOATS += [math.inf, -math.inf, math.nan]
BINARY = [
    *(
        f"a {symbol} b"
        for symbol in [
            "+",
            "-",
            "*",
            "/",
            "//",
            "%",
            "**",
            "<<",
            ">>",
            "&",
            "|",
            "^",
            "<",
            "<=",
            "==",
            "!=",
            ">",
            ">=",
        ]
    ),
    *["divmod(a, b)", "min(a, b)", "max(a, b)", "a and b", "a or b", "math.isclose(a, b)"],
]
UNARY = ["-a", "+a", "~a", "not a", "abs(a)", "int(a)", "float(a)", "bool(a)", "round(a)", "round(a, 2)"]
UNARY += [
    f"math.{name}(a)"
    for name in ["floor", "ceil", "trunc", "fabs", "degrees", "radians", "log", "isnan", "isinf", "isfinite"]
]


def samples(kind, count):
    draw = random.Random(7)
    if kind is bool:
        return [False, True]
    if kind is int:
        return INTS + [draw.randint(-(10 ** draw.randint(1, 18)), 10**9) for _ in range(count)]
    return FLOATS + [draw.gauss(0, 10 ** draw.uniform(-3, 3)) for _ in range(count)]


def beyond_the_engine(value):
    if isinstance(value, tuple):
        return any(map(beyond_the_engine, value))
    return isinstance(value, complex) or (isinstance(value, int) and not -(2**63) <= value < 2**63)


def check(function, fast, arguments):
    expected = outcome(function, *arguments)
    try:
        refused = beyond_the_engine(function(*arguments))
    except (ArithmeticError, ValueError, TypeError):
        refused = False
    if refused:
        with pytest.raises(ArithmeticError):
            fast(*arguments)
    else:
        assert outcome(fast, *arguments) == expected, arguments


@pytest.mark.parametrize("expression", BINARY)
def test_binary_operations(expression):
    function = eval(f"lambda a, b: {expression}", {"math": math})
    fast = compiled(function)
    for kinds in [(int, int), (int, float), (float, int), (float, float), (bool, bool), (bool, int)]:
        for a, b in itertools.product(*(samples(kind, 12) for kind in kinds)):
            if expression[2:4] in ("**", "<<") and float not in kinds and b > 1000:
                continue  # Python would need gigabytes
            check(function, fast, (a, b))


@pytest.mark.filterwarnings("ignore:Bitwise inversion")
@pytest.mark.parametrize("expression", UNARY)
def test_unary_operations(expression):
    function = eval(f"lambda a: {expression}", {"math": math})
    fast = compiled(function)
    for kind in int, float, bool:
        for a in samples(kind, 200):
            check(function, fast, (a,))


@pytest.mark.parametrize("name", FROM_LIBM)
def test_functions_of_the_c_library(name):
    function = getattr(math, name)
    fast = compiled(function)
    count = FROM_LIBM[name]
    for kind in int, float:
        for arguments in itertools.product(samples(kind, 1000 if count == 1 else 20), repeat=count):
            check(function, fast, arguments)


@pytest.mark.parametrize("name", BORROWED)
def test_functions_that_python_works_out(name):
    function = getattr(math, name)
    fast = compiled(function)
    count = 1 if name in ("gamma", "lgamma", "ulp", "factorial", "isqrt") else 2
    for values in [-1, 0, 3, 12, 70], [-1.0, 0.3, 200.5, math.inf]:
        for arguments in itertools.product(values, repeat=count):
            check(function, fast, arguments)


def test_powers_with_written_exponents_are_not_turned_into_products():
    def powers(x):
        return x**2, x**3, x**0.5, x**-1, 2**x, math.dist((x, 1), (2, x))

    fast = compiled(powers)
    draw = random.Random(1)
    for _ in range(5000):
        x = draw.uniform(0.1, 100)
        assert fast(x) == powers(x)


def test_huge_powers_raise_at_once():
    with pytest.raises(OverflowError, match="64 bits"):
        compiled(lambda a, b: a**b)(3, 10**15)


def test_sum_rounds_as_this_version_of_python_does():
    def sums(*values):
        return sum(values), sum((value for value in values), 0.5), math.prod(values)

    fast = compiled(sums)
    draw = random.Random(2)
    for pattern in "ffffff", "iffiff", "iiiiii":
        for _ in range(300):
            values = [draw.gauss(0, 10 ** draw.uniform(-9, 9)) if c == "f" else draw.randint(-99, 99) for c in pattern]
            assert outcome(fast, *values) == outcome(sums, *values)
    for values in (
        (1e308, 1e308, -1e308),
        (-0.0, -0.0, -0.0),
        (math.inf, 1.0, -math.inf),
        (1e100, 1.0, -1e100),
    ):
        assert outcome(fast, *values) == outcome(sums, *values)


def test_a_variable_that_is_sometimes_an_int_stays_one():
    def mixed(flag):
        x = 2**53 + 1 if flag else 0.5
        return x, x + 1, -x * 0, operator.index(x)

    fast = compiled(mixed)
    assert fast(True) == (2**53 + 1, 2**53 + 2, 0, 2**53 + 1)
    assert outcome(fast, False) == outcome(mixed, False)
