import numpy as np

import abm


class Grower(abm.Agent):
    height: float = abm.reported(0.0)
    hidden: int = 0

    def step(self):
        self.height += self.unique_id

    @abm.reporter
    def tall(self):
        return self.height > 3


class Stone(abm.Agent):
    pass


class Garden(abm.Model):
    def setup(self):
        self.soil = np.zeros(2)
        Grower.create_agents(self, 2)
        Stone(self)
        self.schedule = abm.Staged(Grower, self.rain)

    def rain(self):
        self.soil[0] += 1

    @abm.reporter
    def ground(self):
        return self.soil

    @abm.reporter
    def total(self):
        return self.column(Grower, "height").sum()


def garden(**options):
    return Garden(engine="python", **options)


def test_the_table_is_indexed_by_time_and_holds_copies():
    model = garden()
    model.run_for(2)
    table = model.datacollector.get_model_vars_dataframe()
    assert (table.index.name, table.index.tolist(), list(table)) == ("time", [0, 1, 2], ["ground", "total"])
    assert [soil[0] for soil in table["ground"]] == [0, 1, 2]


def test_first_and_last_are_always_there_and_cuts_leave_no_trace():
    for every, times in (None, [0, 7.5]), (3, [0, 3, 6, 7.5]), (2.5, [0, 2.5, 5, 7.5]):
        model = garden(collect_every=every)
        assert model.datacollector.get_model_vars_dataframe().index.tolist() == [0]
        for time in 1, 4, 7.5:
            model.run_until(time)
        assert model.datacollector.get_model_vars_dataframe().index.tolist() == times


def test_times_are_free_of_rounding_error():
    model = garden(collect_every=0.1)
    model.run_for(3)
    assert model.datacollector.get_model_vars_dataframe().index.tolist() == [i / 10 for i in range(31)]


def test_agents_have_their_own_interval():
    model = garden(collect_agents_every=2)
    model.run_for(3)
    table = model.datacollector.get_agent_vars_dataframe()
    assert table.index.tolist() == [(time, agent) for time in (0, 2, 3) for agent in (1, 2)]
    assert table["height"].tolist() == [0, 0, 2, 4, 3, 6]
    assert table["tall"].tolist() == [False, False, False, True, False, True]
    assert "hidden" not in table
    assert len(model.datacollector.get_model_vars_dataframe()) == 4


def test_an_explicit_record_stays():
    model = garden(collect_every=None)
    model.run_for(2)
    model.datacollector.collect(model)
    model.run_for(2)
    assert model.datacollector.model_vars["total"] == [0, 6, 12]
