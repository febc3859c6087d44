import pandas as pd
import pytest

import abm
from abm.models.queue.traces import read_trace


@pytest.mark.parametrize("service", ["0:02:00", 2.0])
def test_a_spreadsheets_day_numbers_are_not_taken_for_minutes(service):
    with pytest.raises(abm.InputError, match="row 1: arrival looks like a spreadsheet's date"):
        read_trace(pd.DataFrame({"arrival": [45352.354, 45352.355, 45352.357], "service": service}))


def test_seconds_since_midnight_are_not_taken_for_day_numbers():
    seconds = [45352.5, 45400, 45530]
    assert read_trace(pd.DataFrame({"arrival": seconds, "service": 120}))["arrival"].tolist() == seconds
