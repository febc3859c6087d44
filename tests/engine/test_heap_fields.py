"""heapq takes only Python's own lists, so a model that uses it runs interpreted rather than failing."""

import heapq

import pytest

import abm


class Bidder(abm.Agent):
    def step(self):
        heapq.heappush(self.model.bids, self.random.random())


class Auction(abm.Model):
    bids: list[float] = []  # noqa: RUF012

    def setup(self):
        Bidder.create_agents(self, 5)
        self.schedule = abm.Sequential()


def test_a_declared_list_can_be_a_heap():
    model = Auction(rng=1)
    with pytest.warns(abm.InterpretedWarning, match="heap"):
        model.run_for(3)
    assert (len(model.bids), model.bids[0]) == (15, min(model.bids))
    assert Auction().bids == []
