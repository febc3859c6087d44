"""Lists in fields: held to plain Python lists, in both engines."""

import copy
import enum
import pickle
from typing import NamedTuple

import mesa
import numpy as np
import pytest
from support import ENGINES, assert_same_history, exactly, outcome, run_both

import abm
from abm import list_store
from abm.errors import FieldError, RemovedAgentError
from abm.rewinding import Bookmark

# ruff: noqa: RUF012


class Side(enum.Enum):
    BUY = "buy"
    SELL = "sell"


def edit(items, item, random):
    """One change at random. Returns a number that depends on what it found."""
    size = len(items)
    what, i, j = random.randrange(12), random.randint(-size - 1, size + 1), random.randint(-size - 1, size + 1)
    if what < 3 or not items:
        items.append(item)
    elif what == 3:
        items.insert(i, item)
    elif what == 4:
        items[i % size - size] = items.pop(j % size) if size > 1 and i % size else item
    elif what == 5:
        items.remove(random.choice(items))
    elif what == 6:
        items[i:j] = random.sample(items, min(size, 3))
    elif what == 7:
        del items[i:j]
    elif what == 8:
        items += items[::-2]
    elif what == 9:
        random.shuffle(items)
    elif what == 10:
        for k, each in enumerate(items):
            if random.random() < 0.3:
                del items[k]
            elif random.random() < 0.1:
                items.append(each)
    else:
        items.reverse()
    return items.index(item) + items.count(item) if item in items else len(items)


def exchange(declared):
    """A busy market. With lists that are not `declared` for what they hold, it runs on Python's own."""

    class Dealer(abm.Agent):
        partners: list["Dealer"] if declared else list = []
        digest: int = 0

        def step(self):
            model, random = self.model, self.random
            other = model.agents[random.randrange(len(model.agents))]
            found = edit(self.partners, other, random)
            found += edit(model.book, (random.randrange(9) / 2, other, Side.BUY), random)
            before = self.partners
            if random.random() < 0.3:
                self.partners = [p for p in other.partners if not p.is_removed or random.random() < 0.8][:20]
                for _ in range(random.randrange(30)):  # enough to run out of room while `before` is needed
                    other.partners = other.partners[:]
            for _, dealer, _ in model.book:
                if random.random() < 0.05:
                    model.book = sorted(model.book, key=lambda order: order[0])[-12:]
                found += dealer.unique_id
            if random.random() < 0.2 and len(model.agents) < 12:
                self.spawn().partners.append(self)
            self.digest = (31 * self.digest + found) % 1_000_003
            if random.random() < 0.2 and len(model.agents) > 4:
                self.remove()
            model.total += sum(p.unique_id * (k + p.is_removed) for k, p in enumerate(reversed(before)))

    class Exchange(abm.Model):
        book: list[tuple[float, Dealer, Side]] if declared else list = []
        total: int = 0

        def setup(self):
            Dealer.create_agents(self, 8)
            self.schedule = abm.RandomOrder()
            self._population.fewest_to_tidy = 0

        @abm.reporter
        def state(self):
            return self.total, self.book

    return Exchange


def test_random_edits_with_births_and_deaths_match_plain_lists(monkeypatch):
    monkeypatch.setattr(list_store, "_LEAST_CAPACITY", 4)
    declared, plain = exchange(True), exchange(False)
    for seed in range(3):
        fast = run_both(declared, until=120, rng=seed)
        expected = plain(engine="python", rng=seed)
        expected.run_until(120)
        assert_same_history(fast, expected)
        assert fast._population.rows < fast._population.next_id / 2  # so it has been tidied


class Trade(NamedTuple):
    price: "float"
    buyer: "Trader"


class Trader(abm.Agent):
    partners: list["Trader"] = []
    prices: list[float] = abm.reported([1])
    sizes: list[np.int8] = []
    notes: list[tuple[str, bool, Side]] = []
    offers: list[float | None] = []

    def step(self):
        self.prices += [self.random.random()]
        self.partners = self.neighbors()
        self.notes.append(("sold", len(self.partners) > 1, Side.SELL))
        self.offers.insert(0, None if self.offers and self.offers[0] else self.prices[-1])
        if self.partners:
            self.model.trades.append((self.prices[-1] * self.model.fees[0], self.random.choice(self.partners)))
            self.model.trades.append(Trade(self.model.trades[0].price + 1, buyer=self))
        self.model.trades = self.model.trades[-5:]
        self.move_to_adjacent()
        if self.random.random() < 0.1:
            Trader(self.model, partners=[self], sizes=range(3)).pos = self.pos
            self.remove()


class Market(abm.Model):
    fees: list[float] = abm.param([1, 2])
    trades: list[Trade]

    def setup(self):
        self.space = abm.Grid(4, 4, torus=True)
        Trader.create_agents(self, 6, pos=[(i % 4, i % 3) for i in range(6)])
        self.schedule = abm.RandomOrder()

    @abm.reporter
    def latest(self):
        return self.trades[-1:]


def test_a_copy_or_a_rewound_model_continues_exactly():
    whole = run_both(Market, until=30)
    assert whole.datacollector.model_vars["latest"][-1][0].buyer == whole.trades[-1].buyer.unique_id
    model, twin = (Market(engine="compiled", rng=1) for _ in range(2))
    bookmark, stream = Bookmark(model, twin, exempt=[model._runner, model.random]), model.random.getstate()
    model.run_until(10)
    model.alias = model.agents[0].prices
    for other in pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
        assert other.alias is other.agents[0].prices
        other.run_until(30)
        assert_same_history(other, whole)
        assert repr(other.trades) == repr(whole.trades)
    model._population.tidy()
    bookmark.rewind()
    model.random.setstate(stream)
    model.run_until(30)
    assert_same_history(model, whole)
    assert repr(model.trades) == repr(whole.trades)


STATEMENTS = """\
x[3]; x[-4]; x[1.0]; x[-1]; x[1:]; x[::-1]; x[2:1]; x[:1.5]; x.pop(3); x.pop(0); x.pop(None); x.clear() or x.pop()
x.remove(9); x.index(9); x.index(1, 1); x.count(1); 2 in x; x.insert(-9, 5); x.insert(1.5, 5); x.extend(x); x.extend(5)
x.sort(reverse=True); x.sort(key=lambda v: v % 2); x.reverse(); x.copy(); copy.copy(x); copy.deepcopy(x); repr(x)
x + [4]; [4] + x; x + x; x * 2; 2 * x; x == [3, 1, 2]; [3, 1, 2] != x; x == (3, 1, 2); x < [4]; [4] <= x; x + (4,)
x.__setitem__(3, 0); x.__setitem__(slice(2, 0), [7]); x.__setitem__(slice(0, 1), 7); x.__setitem__(slice(1), x)
x.__setitem__(slice(0, 3, 2), [8, 9]); x.__setitem__(slice(0, 3, 2), [8]); x.__delitem__(3); x.__delitem__(-3)
x.__delitem__(slice(0, 3, 2)); x.__delitem__(slice(1)); list(x.__imul__(2)); list(reversed(x)); isinstance(x, list)
np.mean(x); (np.ones(3) + x).tolist(); f"{x}"; bool(x)"""


def test_from_python_it_does_what_a_list_does():
    trader = Market().agents[0]
    for statement in STATEMENTS.replace("\n", "; ").split("; "):
        trader.sizes = plain = [3, 1, 2]
        results = [outcome(eval, statement, {**globals(), "x": x}) for x in (trader.sizes, plain)]
        assert (results[0], trader.sizes.copy()) == (results[1], plain), statement
    found = same = [0]
    found += trader.sizes
    assert found is same and found == [0, 3, 1, 2]


def test_assignment_copies_and_an_alias_keeps_the_list_that_it_named():
    first, second = Market().agents[:2]
    given = [2.0]
    first.prices = given
    given.append(3.0)
    old = second.prices = first.prices
    first.prices += [4]
    first.prices, second.prices = second.prices, first.prices
    assert exactly([each.copy() for each in (first.prices, second.prices, old)]) == exactly([[2.0], *[[2.0, 4.0]] * 2])


def test_creating_agents_with_lists_and_reading_them_in_tables():
    model = Market()
    model.remove_all_agents()
    note = ("a", True, Side.BUY)
    a, b = Trader.create_agents(model, 2, prices=np.array([[1, 2], [3, 4]]), sizes=[5, 6], notes=[[], [note]])
    c, d = Trader.create_agents(model, 2, partners=[[a, b], []], notes=[note, note])
    a.partners.append(c)
    a.sizes.pop()
    assert model.column(Trader, "sizes").tolist() == [[5], [5, 6], [], []]
    table = model.agent_table()
    assert table["partners"].tolist() == [[c.unique_id], [], [a.unique_id, b.unique_id], []]
    assert table["notes"].tolist() == [[], [note], [note, note], [note, note]]
    assert model.datacollector.get_agent_vars_dataframe()["prices"].tolist() == [[1, 2], [3, 4], [1], [1]]
    assert f"partners=[<{c}>]" in repr(a)
    collector = mesa.DataCollector({"fees": "fees"})
    collector.collect(model)
    model.fees.clear()
    assert exactly(collector.model_vars["fees"]) == exactly([[1.0, 2.0]])
    with pytest.raises(FieldError, match="3 lists for 2 agents"):
        Trader.create_agents(model, 2, prices=[[1], [2], [3]])
    with pytest.raises(FieldError, match="another model"):
        d.partners.append(Market().agents[0])


class Careless(abm.Agent):
    sizes: list[np.int8] = [1]
    orders: list[tuple[float, Trader]] = []
    peers: list["Careless"] = []

    def step(self):
        mistake, sizes = self.model.mistake, self.sizes
        if mistake == 0:
            sizes.append(300)
        elif mistake == 1:
            sizes[0] = 1.5
        elif mistake == 2:
            sizes[1] = 1
        elif mistake == 3:
            sizes[:] = [2, 300]
        elif mistake == 4:
            sizes.insert(0, None)
        elif mistake == 5:
            self.sizes = [2, 300]
        elif mistake == 6:
            self.sizes = None
        elif mistake == 7:
            self.orders.append((1, self))
        elif mistake == 8:
            self.orders.pop()
        elif mistake == 9:
            sizes.remove(2)
        elif mistake == 10:
            sizes.extend([2, 300])
        else:
            self.peers.append(self.spawn())
            self.peers[0].remove()
            sizes.append(len(self.peers[0].sizes))


class Mistakes(abm.Model):
    mistake: int = abm.param(0)

    def setup(self):
        Careless(self)
        self.schedule = abm.Sequential()


def test_the_same_errors_leave_the_same_lists():
    errors = []
    for mistake in range(12):
        models = [Mistakes(mistake=mistake, engine=engine, rng=0) for engine in ENGINES]
        slow, fast = (outcome(model.step) for model in models)
        assert slow == fast
        assert_same_history(*models)
        errors.append(fast[0])
    assert errors == [
        *[FieldError] * 2,
        IndexError,
        *[FieldError] * 5,
        IndexError,
        ValueError,
        FieldError,
        RemovedAgentError,
    ]


def test_memory_follows_the_living_and_an_alias_keeps_no_row():
    model = Market(engine="compiled", rng=0, collect_every=None)
    crowd = Trader.create_agents(model, 50_000, prices=range(6))
    first, last = crowd[0], crowd[-1]
    first.partners = [last]
    alias = first.partners
    for trader in crowd:
        trader.remove()
    model.run_for(20_000)
    for store in model._population.list_stores.values():
        assert len(store.sizes) < 50_000 and store.capacity < 300_000
    assert alias == [last] and last.is_removed and not last._row


class Gossip(abm.Agent):
    heard: list[int] = []

    def step(self):
        left = self.model.agents[self.unique_id - 2]
        self.heard.append(left.heard[-1])
        if self.model.meddle:
            left.heard.append(0)


class Ring(abm.Model):
    meddle: bool = abm.param(False)

    def setup(self):
        Gossip.create_agents(self, 3, heard=[[1], [2], [3]])
        self.schedule = abm.Simultaneous()


def test_a_simultaneous_round_holds_back_changes_to_lists(monkeypatch):
    monkeypatch.setattr(list_store, "_LEAST_CAPACITY", 4)
    heard = run_both(Ring, until=59).column(Gossip, "heard").tolist()
    assert heard == [[1, 3, 2] * 20, [2, 1, 3] * 20, [3, 2, 1] * 20]
    for engine in ENGINES:
        with pytest.raises(FieldError, match="another agent changed the heard"):
            Ring(meddle=True, engine=engine).step()


def test_an_undeclared_list_on_the_model_is_told_how_to_be_declared():
    class Quote(abm.Agent):
        def step(self):
            self.model.quotes.append((1.0, self))

    class Board(abm.Model):
        def setup(self):
            self.quotes = [(0.5, Quote(self))]
            self.schedule = abm.Sequential()

    with pytest.raises(abm.CompileError, match=r"declare it on Board, as in `quotes: list\[tuple\[float, Quote\]\]`"):
        Board(engine="compiled").step()
