"""A market that keeps lists on its traders and its model: compiled, interpreted, and on Python's own lists."""

from collections.abc import Iterator

from timing import Job, Result, medians, speedup

import abm

# ruff: noqa: RUF012
SIZES = {100: 200, 10_000: 10}  # traders, and steps


def market(declared: bool) -> type[abm.Model]:
    """Unless its lists are `declared` for what they hold, they are plain ones, and do not compile."""

    class Trader(abm.Agent):
        partners: list["Trader"] if declared else list = []
        paid: list[float] if declared else list = [1.0]

        def step(self) -> None:
            model = self.model
            if len(self.partners) < 8:
                self.partners.append(model.random_agent())
            elif self.random.random() < 0.2:
                self.partners = [partner for partner in self.partners if self.random.random() < 0.8]
            heard = max((partner.paid[-1] for partner in self.partners), default=1.0)
            model.bids.append((heard * self.random.uniform(0.9, 1.1), self))
            if len(model.bids) == 10:
                model.bids.sort(key=lambda bid: bid[0])
                for price, bidder in model.bids[5:]:
                    bidder.paid.append(price)
                    if len(bidder.paid) > 20:
                        bidder.paid.pop(0)
                model.prices.append(model.bids[5][0])
                model.bids.clear()

    class Market(abm.Model):
        traders: int = abm.param(100)
        bids: list[tuple[float, Trader]] if declared else list = []
        prices: list[float] if declared else list = []

        def setup(self) -> None:
            Trader.create_agents(self, self.traders)
            self.schedule = abm.RandomOrder()

    return Market


def results() -> Iterator[Result]:
    declared, plain = market(True), market(False)
    for traders, steps in SIZES.items():

        def job(cls: type[abm.Model], engine: str, traders: int = traders, steps: int = steps) -> tuple[Job, int]:
            return lambda seed: cls(traders=traders, engine=engine, rng=seed, collect_every=None).run_for(steps), 1

        ours, *others = medians(job(declared, "compiled"), job(declared, "python"), job(plain, "python"), rounds=3)
        for name, seconds in zip(("interpreted", "plain lists"), others, strict=True):
            yield speedup(f"market, {traders:,} traders, {steps} steps", ours, name, seconds, None)
