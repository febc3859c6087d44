import pickle
from pathlib import Path

import numpy as np
import pytest
from support import assert_same_history, run_both

import abm
from abm.models.zombie import Person, State, ZombieModel


def outbreak(**options):
    return ZombieModel(**{"engine": "compiled", "rng": 1, "collect_every": None} | options)


def states(model):
    return model.space.to_array(Person, "state")


def test_raster_on_a_torus_matches_the_reference_runs():
    safe = np.zeros((100, 100), bool)
    safe[90:], safe[:, :10], safe[:, 99] = True, True, True
    reference = {1: (9614.5, 18.5), 5: (7957, 99), 10: (4752, 187), 20: (2095, 71), 30: (1956, 12)}
    runs, humans = 200, {time: [] for time in reference}
    for seed in range(runs):
        model = outbreak(order="raster", torus=True, safe=safe, rng=seed)
        for time, counts in humans.items():
            model.run_until(time)
            counts.append(model.humans())
    for time, (mean, sd) in reference.items():
        assert np.mean(humans[time]) == pytest.approx(mean, abs=4 * sd * np.sqrt(1 / runs + 1 / 400))
        assert np.std(humans[time], ddof=1) == pytest.approx(sd, rel=4 * np.sqrt(1 / (2 * runs) + 1 / 800))


def test_a_simultaneous_step_turns_each_human_at_a_fifth_for_each_zombie_next_door():
    model = outbreak(size=200, initial_zombies=12_000, order="simultaneous", bite=0.6, removal=0.25)
    before = states(model)
    model.step()
    after, padded = states(model), np.pad(before == State.ZOMBIE, 1).astype(int)
    beside = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
    groups = [((before == State.HUMAN) & ~model.space.refuge & (beside == k), 0.6 * k / 5) for k in range(5)]
    for group, chance in [*groups, (before == State.ZOMBIE, 0.25)]:
        error = np.sqrt(chance * (1 - chance) / group.sum())
        assert (after != before)[group].mean() == pytest.approx(chance, abs=4 * error)


def test_the_refuge_is_an_l_whose_humans_never_turn():
    model = outbreak()
    assert (model.humans(), model.zombies()) == (9800, 200)
    refuge, before = np.asarray(model.space.refuge), states(model)
    assert refuge.sum() == 1900 and refuge[90:].all() and refuge[:, :10].all()
    model.run()
    assert model.time == 30
    assert (states(model) == before)[refuge].all()
    assert (states(model)[~refuge] == State.ZOMBIE).mean() > 0.95


@pytest.mark.parametrize("torus", [False, True])
def test_a_zombie_in_the_refuge_bites_outward_and_only_a_torus_joins_the_edges(torus):
    safe = np.ones((4, 4), bool)
    safe[0, 1] = safe[3, 0] = False
    model = outbreak(size=4, initial_zombies=0, safe=safe, torus=torus)
    model.space.agent_at((0, 0)).state = State.ZOMBIE
    model.run_for(200)
    assert np.argwhere(states(model)).tolist() == [[0, 0], [0, 1], *[[3, 0]] * torus]


@pytest.mark.parametrize("order", ["random", "raster", "simultaneous"])
def test_one_history(order):
    options = {"size": 12, "initial_zombies": 9, "refuge": 2, "bite": 0.8, "removal": 0.1, "order": order}
    whole = run_both(ZombieModel, 8, **options)
    cut = ZombieModel(rng=1, engine="compiled", **options)
    cut.run_for(3)
    cut = pickle.loads(pickle.dumps(cut))
    cut.run_for(5)
    assert_same_history(whole, cut)


def test_a_mask_from_a_file(tmp_path):
    (tmp_path / "safe.csv").write_text("1,0,0\n1,0,0\nTRUE,1,0\n")
    model = outbreak(size=3, initial_zombies=1, safe=tmp_path / "safe.csv")
    assert np.argwhere(model.space.refuge).tolist() == [[0, 0], [1, 0], [2, 0], [2, 1]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 5}, "at most the 25 cells, not 200"),
        ({"safe": np.ones((3, 3))}, r"100 by 100.*\(3, 3\)"),
        ({"size": 2, "initial_zombies": 0, "safe": [[0, 1], ["x", 0]]}, r"safe\[1, 0\] must be 0 or 1, not 'x'"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(abm.InputError, match=message):
        outbreak(**options)


def test_the_medic_example_stays_compiled_and_saves_people():
    clinic = abm.load_model(Path(__file__).parents[2] / "examples" / "medic.py")
    options = {"size": 20, "initial_zombies": 20, "refuge": 0}
    helped, alone = run_both(clinic, 15, medics=150, **options), run_both(clinic, 15, medics=0, **options)
    assert helped.cures() > 0 == alone.cures()
    assert helped.humans() > alone.humans() + 100
