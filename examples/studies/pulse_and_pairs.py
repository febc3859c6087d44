"""Do simulated data give back the moments that went into them? For a noisy square pulse, and for correlated pairs."""

import numpy as np
from matplotlib.figure import Figure
from scipy import signal

import abm

time = np.linspace(0, 11, 500)
pulse = 10 * signal.square(2 * np.pi * time / 4)


def generate(rng):
    noisy = pulse + rng.normal(0, 1, len(time))
    x, y = rng.multivariate_normal([1, 5], [[1, 1.6], [1.6, 4]], size=500).T  # the correlation is 1.6 / (1 * 2)
    return noisy, x, y


def moments(rng):
    noisy, x, y = generate(rng)
    of_pulse = {"top": noisy[pulse > 0].mean(), "bottom": noisy[pulse < 0].mean(), "noise": np.std(noisy - pulse)}
    of_pairs = {"mean x": x.mean(), "mean y": y.mean(), "sd x": x.std(ddof=1), "sd y": y.std(ddof=1)}
    return of_pulse | of_pairs | {"correlation": np.corrcoef(x, y)[0, 1]}


recovered = abm.stats.monte_carlo(moments, 500, rng=1)
print(recovered)

noisy, x, y = generate(np.random.default_rng(1))
figure = Figure(figsize=(10, 4), layout="constrained")
left, right = figure.subplots(1, 2)
left.plot(time, noisy, ".", time, pulse, markersize=3)
left.set(xlabel="time", ylabel="signal", title="A pulse of ±10, with unit noise")
right.plot(x, y, ".", markersize=4)
right.set(xlabel="x", ylabel="y", title=f"Pairs with correlation {np.corrcoef(x, y)[0, 1]:.2f}")
figure.savefig("pulse_and_pairs.png")
