"""Control flow, containers and calls behave as in Python, errors included."""

import enum
import inspect
import math
import random
import tracemalloc

import pytest
from support import assert_same, compiled, outcome

import abm

LIMITS = [3, 1, 2]
PAIRS = ((1, 0), (0, 1), (-1, 0), (0, -1), (2, 2))


class Colour(enum.Enum):
    RED = "r"
    GREEN = "g"

    def other(self):
        return Colour.GREEN if self is Colour.RED else Colour.RED


class Level(enum.IntEnum):
    LOW = 0
    HIGH = 5


class Mood(enum.StrEnum):
    CALM = "calm"
    CROSS = "cross"


def helper(a, b=2, *rest, scale=1.5, shift=0):
    return (a + b + len(rest)) * scale + shift


def evens(limit):
    for i in range(limit):
        if i % 2 == 0:
            yield i
    yield -1


def factorial(n):
    return 1 if n <= 1 else n * factorial(n - 1)


def is_even(n):
    return True if n == 0 else is_odd(n - 1)


def is_odd(n):
    return False if n == 0 else is_even(n - 1)


def collect(into, n):
    into.append(n)


def swaps(n):
    a, b, c = 1, 2.5, None
    for _ in range(n):
        a, b, c = b, c, a
    x = y = n
    x, y = y + 1, x
    return a, b, c, x, y, (x := x + 1) + x, x + (x := 0)


def loops(n):
    total = 0
    for i in range(n, -n, -2):
        if i == 1:
            continue
        if i < -2:
            break
        total += i
    else:
        total += 0.5
    while total > 3:
        total //= 2
    return total, 0 < n < 4 != n


def unbound(n):
    if n > 1:
        x = n
    y = x
    if n > 2:
        del x
    return x + y


def comprehensions(n):
    i = "kept"
    squares = [i * i for i in range(n) if i != 2]
    table = [[i + j for j in range(i)] for i in squares]
    return (
        i,
        squares,
        table,
        [a * b for a, b in PAIRS for _ in range(n)],
        [sum(i * j for j in squares) for i in squares],
    )


def generators(n):
    seen = []
    found = any(collect(seen, i) or i > 1 for i in range(n))
    every = all(i < 3 for i in range(n))
    return found, seen, every, sum(evens(n)), list(evens(n)), next((i for i in range(n) if i > 2), None)


def extremes(n):
    values = [(i * 7) % 5 for i in range(n)]
    return (
        min(values, default=-1),
        max(1, n, 2.5),
        max(PAIRS, key=lambda p: p[1] * n),
        min(v / 2 for v in values),
    )


def list_methods(n):
    items = [5, 3]
    items += [i for i in range(n * 9)]  # noqa: C416
    items.extend(items)
    items.append(0.5)
    items[0] = items.pop() + items.pop(1)
    items.reverse()
    copy = items.copy()
    items.remove(3)
    return (
        items,
        copy.count(3),
        copy.index(n),
        items[1:-1:2],
        items[::-3],
        [0] * n,
        items == copy,
        copy + list(LIMITS),
    )


def sorting(n):
    values = [((i * 37) % 11, i) for i in range(n * 10)]
    return sorted(values), sorted(values, key=lambda v: v[0], reverse=True), sorted(-v[0] for v in values)


def indexing(n):
    return LIMITS[n], PAIRS[-n][1], (1, "a", None)[n], range(2, 9, 3)[n], [1.5, 2][n]


def unpacking(n):
    a, b = [1, 2, 3][:n]
    return a, b


def iterators(n):
    items = list(range(n))
    pairs = [(i, a, b) for i, (a, b) in enumerate(zip(items, LIMITS, strict=False), 1)]
    return pairs, list(reversed(items)), list(zip(items, LIMITS, strict=True))


def growing_while_looping(n):
    items = [n]
    for item in items:
        if item > 0:
            items.append(item - 1)
    return items


def membership(n):
    return (
        n in (1, 2.0),
        n not in LIMITS,
        n in {0, 4},
        (n, n) in PAIRS,
        n in range(3),
        (n, 1) < (2, 0),
        n in [n + 1],
    )


def calls(n):
    return (
        helper(n),
        helper(n, 1, 2, 3, shift=n),
        helper(b=n, a=1, scale=2),
        helper(1, *PAIRS[n], 2),
        (*PAIRS[0], n),
        (lambda: n)(),
    )


def nested_function(n):
    offset = n * 2

    def shifted(x):
        return x + offset

    return shifted(1) + shifted(2.5)


def recursion(n):
    return factorial(n + 5), is_even(n * 7)


def optional(n):
    best = None
    for i in range(n):
        if best is None or i % 3 > best:
            best = i % 3
    return best + 1


def enums(n):
    colour = Colour.RED if n % 2 else Colour.GREEN
    mood = Mood.CALM if n else Mood.CROSS
    names = [c.name for c in Colour if c != colour]
    return (
        colour.other(),
        colour.value,
        names,
        colour == "r",
        mood == "calm",
        bool(Level(5 * n)),
        Level.HIGH + n,
    )


def strings(n):
    word = "one" if n == 1 else "" if n == 0 else "many"
    return word, word == "one", word in ("many", "few"), bool(word), word != n


def messages(n):
    assert n != 1, f"n is {n}"
    if n == 2:
        raise KeyError(f"{n / 3:.2f} {'a'!r:>{n + 4}} {[n]}" + "!", n)
    if n == 3:
        raise ValueError("%d and {}".format(n) % n)  # noqa: UP032
    if n == 4:
        raise NotImplementedError
    return n


def matching(n):
    match n:
        case 0 | 1:
            return "few"
        case 2 if n > 5:
            return "never"
        case _:
            return "many"


def types_of(n):
    value = [None, 1, 2.5, "s", True][n]
    return isinstance(value, int), isinstance(value, float | str), type(value) is bool, value is None


def undefined(n):
    return no_such_name if n else 0  # noqa: F821


@pytest.mark.parametrize(
    "function",
    [
        *(swaps, loops, unbound, comprehensions, generators, extremes, list_methods, sorting, indexing),
        *(unpacking, iterators, growing_while_looping, membership, calls, nested_function, recursion),
        *(optional, enums, strings, messages, matching, types_of, undefined),
    ],
)
def test_same_as_python(function):
    if function is messages:  # pytest rewrites the asserts of this file
        function = plain(messages)
    assert_same(function, *[(n,) for n in range(6)])


def plain(function):
    scope = {}
    exec(inspect.getsource(function), scope)
    return scope[function.__name__]


def test_endless_recursion_raises():
    def deeper(n):
        return deeper(n + 1) + 1 if n >= 0 else 0

    with pytest.raises(RecursionError):
        compiled(deeper)(0)


def test_lists_larger_than_the_first_chunk_of_memory():
    def large(n):
        kept = [[i] * 3 for i in range(n)]
        total = 0
        for _ in range(5):
            total += len([row[0] for row in kept])
        return total, kept[0], kept[-1]

    assert_same(large, (50_000,), (3,), (200_000,))


def test_a_long_loop_reuses_the_memory_of_its_lists():
    def churn(n):
        total = 0
        for i in range(n):
            total += len([i, i + 1])
        return total

    fast = compiled(churn)
    fast(1)
    tracemalloc.start()
    assert fast(1_000_000) == 2_000_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


def test_print_shows_values(capsys):
    def talk(n):
        print("n is", n, [n / 2], f"{n:03d}", sep="|")

    compiled(talk)(3)
    assert capsys.readouterr().out == "n is|3|[1.5]|003\n"


def spent(n):
    pairs = zip(range(n), range(n), strict=True)
    return sum(a for a, _ in pairs) + sum(a for a, _ in pairs)


def late_binding(n):
    x = 1
    get = lambda: x  # noqa: E731
    x = n
    return get()


def guarded(n):
    try:
        return 1 / n
    except ZeroDivisionError:
        return 0


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (spent, "keeps an iterator"),
        (late_binding, "keeps a nested function"),
        (guarded, "try or with"),
        (lambda n: {i: -i for i in range(n)}, "builds a dict"),
        (lambda n: random.random(), "self.random"),
        (lambda n: random.randint(1, n), "self.random"),
        (lambda n: math.fsum([n]), "math.fsum"),
        (lambda n: LIMITS.append(n), "append"),
        (lambda n: n is LIMITS[0], "`is`"),
        (lambda n: n + 99999999999999999999, "64 bits"),
    ],
)
def test_what_would_differ_is_refused(function, cause):
    with pytest.raises(abm.CompileError, match=cause) as refusal:
        compiled(function)(1)
    assert __file__ in str(refusal.value)


class Writer:
    """Writes random functions, to try combinations that nobody thought of."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def expression(self, depth):
        pick, x = self.random.choice, lambda: self.expression(depth - 1)
        if depth <= 0:
            return pick(["a", "b", "c", "n", "n", "1", "2", "-3", "0.5", "True", "len(s)"])
        return pick(
            [
                lambda: f"({x()} {pick(['+', '-', '*', '//', '%', '/', '<', '==', 'and', 'or'])} {x()})",
                lambda: f"({x()} {pick('+-')} {x()})",
                lambda: f"({x()} if {x()} else {x()})",
                lambda: f"({x()} <= {x()} < {x()})",
                lambda: f"{pick(['min', 'max'])}({x()}, {x()})",
                lambda: f"({pick(['abs', 'int', 'not ', '-'])}({x()}))",
                lambda: f"{pick(['sum', 'any', 'max'])}(k + {x()} for k in s)",
                lambda: f"len([k for k in s if k > {x()}])",
                lambda: f"s[{pick(['0', '-1', 'n'])}]",
            ]
        )()

    def block(self, depth, in_loop=False):
        lines = []
        for _ in range(self.random.randint(1, 3)):
            x, name = self.expression(self.random.randint(0, 2)), self.random.choice("abc")
            kind = self.random.randrange(9 if depth else 5)
            if kind < 5:
                jump = f"if {x}: {self.random.choice(['break', 'continue'])}" if in_loop else f"{name} = n"
                lines.append([f"{name} = {x}", f"{name} += {x}", f"a, b, c = b, {x}, a", f"s.append({x})", jump][kind])
                continue
            head = f"if {x}:" if kind < 7 else f"for {name} in range(n):"
            lines += [head, *(f"  {line}" for line in self.block(depth - 1, in_loop or kind >= 7))]
            if kind % 2:
                lines += ["else:", *(f"  {line}" for line in self.block(depth - 1, in_loop))]
        return lines


@pytest.mark.parametrize("seed", range(40))
def test_random_functions(seed):
    body = ["a, b, c, s = 1, 2.5, n, [n, 2]", *Writer(seed).block(2), "return a, b, c, s"]
    source = "def function(n):\n" + "".join(f"  {line}\n" for line in body)
    scope = {}
    exec(source, scope)
    fast = compiled(scope["function"])
    for n in range(4):
        assert outcome(fast, n) == outcome(scope["function"], n), f"n = {n}\n{source}"
