"""Traders who remember their suppliers, and buy from whoever quotes least."""

from operator import attrgetter
from typing import NamedTuple

import numpy as np

import abm


class Quote(NamedTuple):
    price: float
    seller: "Trader"


class Trader(abm.Agent):
    cash: float = 100.0
    goods: int = 10
    value: float = 10.0  # what one more good is worth to it
    suppliers: list["Trader"] = []  # noqa: RUF012 (each agent gets its own)

    def step(self) -> None:
        self.value = np.clip(self.value + self.random.gauss(0, self.model.noise), 1, 50)
        known = [*self.suppliers, self.model.random_agent(Trader)]
        quotes = [other.quote() for other in known if other is not self and other.goods > 0]
        best = min(quotes, key=attrgetter("price"), default=None)
        if best is not None and best.price < min(self.value, self.cash):
            self.buy(best)

    def quote(self) -> Quote:
        return Quote(self.value * (1 + self.model.markup), seller=self)

    def buy(self, quote: Quote) -> None:
        price, seller = quote
        self.cash, self.goods = self.cash - price, self.goods + 1
        seller.cash, seller.goods = seller.cash + price, seller.goods - 1
        if seller not in self.suppliers:
            self.suppliers = [*self.suppliers[-2:], seller]
        self.model.last_price = price


class Market(abm.Model):
    """A market with no auctioneer."""

    traders: int = abm.param(200, min=2)
    markup: float = abm.param(0.05, min=0)
    noise: float = abm.param(0.5, min=0, help="How far a trader's value drifts in a step")
    last_price: float | None = None
    color_by = "cash"

    def setup(self) -> None:
        Trader.create_agents(self, self.traders, value=self.rng.uniform(5, 15, self.traders))
        self.schedule = abm.RandomOrder(Trader)

    @abm.reporter
    def price(self) -> float | None:
        return self.last_price

    @abm.reporter
    def spread_of_cash(self) -> float:
        return self.agents.agg("cash", np.std)
