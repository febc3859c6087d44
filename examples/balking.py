"""A shop whose customers go away when they see a long line. How many servers does it take?

python examples/balking.py
"""

import abm
from abm.models.queue import Customer, QueueModel


class Balker(Customer):
    def balks(self) -> bool:
        return self.model.waiting() >= self.model.tolerance


class Shop(QueueModel):
    tolerance: int = abm.param(4, min=0, help="A line this long sends a customer away")

    customer_class = Balker


if __name__ == "__main__":
    for servers in range(1, 6):
        model = Shop(arrival_rate=2.7, servers=servers, customers=200_000, rng=1, collect_every=None)
        model.run()
        lost = (model.records()["outcome"] == "balked").mean()
        print(f"servers {servers}: {lost:.1%} balk, the rest wait {model.mean_wait():.2f}")
