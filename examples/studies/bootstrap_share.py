"""What share of 100 items appears in a bootstrap sample of them?

Each item is missed by all 100 draws with chance 0.99 ** 100, so on average about 63% appear.
"""

import numpy as np

import abm


def share_present(sample):
    return len(np.unique(sample)) / 100


shares = abm.stats.bootstrap(np.arange(100), share_present, method="percentile", rng=1)
mean = shares.draws.mean()
print(f"Mean share {mean:.4f} (Monte Carlo error {shares.mcse.bias:.4f}); in theory {1 - 0.99**100:.5f}.")
print(f"The central 95% of samples hold from {shares.low:.2f} to {shares.high:.2f} of the items.")

figure = shares.plot(title="The share of 100 items in a bootstrap sample")
figure.savefig("bootstrap_share.png")
