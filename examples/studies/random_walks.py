"""Among 50 independent random walks, how alike are the two that match best?

So alike that anyone would suspect a link. Series that drift correlate by accident, and a search finds the worst case.
"""

import numpy as np
from matplotlib.figure import Figure

rng = np.random.default_rng(1)
walks = rng.normal(0.25, 1, size=(50, 60)).cumsum(axis=1)

correlations = np.triu(np.corrcoef(walks), k=1)
first, second = np.unravel_index(correlations.argmax(), correlations.shape)
best = correlations[first, second]
of_steps = np.corrcoef(np.diff(walks[[first, second]]))[0, 1]
print(f"Walks {first} and {second} correlate at {best:.3f}, though their steps correlate at {of_steps:.3f}.")

figure = Figure(layout="constrained")
axes = figure.subplots()
axes.plot(walks.T, color="lightgray", linewidth=0.7)
axes.plot(walks[[first, second]].T, linewidth=2)
axes.set(xlabel="step", ylabel="position", title=f"The best-matched of 50 independent walks: r = {best:.3f}")
figure.savefig("random_walks.png")
