"""The mean time between failures of one aircraft's air conditioning (Proschan 1963).

The times are skewed, so a good interval reaches further up than down. The normal interval cannot.
"""

import abm

hours = [3, 5, 7, 18, 43, 85, 91, 98, 100, 130, 230, 487]

fit = abm.stats.bootstrap(hours, "mean", resamples=199_999, rng=1)
print(fit, end="\n\n")
for method in "normal", "basic", "percentile", "studentised":
    other = abm.stats.bootstrap(hours, "mean", method=method, rng=1)
    print(f"{method:>12}: {other.low:5.1f} to {other.high:5.1f}")

fit.plot(title="Bootstrap of the mean hours between failures").savefig("failure_hours.png")
