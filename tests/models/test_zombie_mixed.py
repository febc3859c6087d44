import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import expm_multiply
from support import run_both

from abm.models.zombie_mixed import MixedZombieModel


def counts_at(time, seeds, **options):
    models = [MixedZombieModel(rng=seed, engine="compiled", collect_every=None, **options) for seed in seeds]
    for model in models:
        model.run_until(time)
    return np.array([(model.humans(), model.zombies()) for model in models])


def exact_means(time):
    """From the master equation of the default outbreak."""
    h, z = (axis.ravel() for axis in np.indices((100, 101)))
    state = np.flatnonzero((h > 0) & (h + z <= 100))
    bites, deaths = 0.01 * h[state] * z[state], 0.1 * h[state]
    rates, targets = np.r_[bites, deaths, -bites - deaths], np.r_[state - 100, state - 101, state]
    generator = sparse.csr_array((rates, (targets, np.tile(state, 3))), shape=(len(h), len(h)))
    law = expm_multiply(generator * time, ((h == 99) & (z == 1)).astype(float))
    return np.array([law @ h, law @ z])


def test_the_equations():
    solved = MixedZombieModel().equations([5, 500])
    assert solved.loc[5].tolist() == pytest.approx([34.2775, 31.2896], abs=1e-4)
    assert solved.loc[500].tolist() == pytest.approx([0, 59.192], abs=1e-3)


def test_a_hundred_agents_follow_the_master_equation():
    exact = exact_means(5)
    assert exact == pytest.approx([38.7, 26.3], abs=0.3)
    counts = counts_at(5, range(1200))
    assert (abs(counts.mean(axis=0) - exact) < 4 * counts.std(axis=0) / np.sqrt(len(counts))).all()


def test_agents_approach_the_equations_as_they_grow_in_number():
    misses = []
    for scale in 10, 100, 3000:
        options = {"initial_humans": 99 * scale, "initial_zombies": scale, "alpha": 0.01 / scale}
        misses.append(np.sqrt(np.mean((counts_at(5, range(8), **options) / scale - [34.2775, 31.2896]) ** 2)))
    assert misses == sorted(misses, reverse=True)
    assert misses[-1] < 3 * 17 / np.sqrt(3000)  # a hundred agents have an sd of about 17


def test_one_history_which_ends_with_the_last_human():
    model = run_both(MixedZombieModel, 200)
    assert not model.running and model.humans() == 0 and model.time < 200


def test_nothing_can_happen_without_zombies_or_deaths():
    assert not MixedZombieModel(initial_zombies=0, beta=0).running
