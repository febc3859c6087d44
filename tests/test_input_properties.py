"""Whatever a user saves or types is read exactly, or refused in one line."""

import contextlib
import csv
import gzip
import io

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import abm
from abm import kinds
from abm.cli.requests import Request
from abm.experiments.scenarios import scenario_axis
from abm.models import SHIPPED
from abm.models.celestial.reading import read_bodies
from abm.models.queue.traces import read_trace
from abm.running import Constructor
from abm.tables.writing import csv_bytes


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "table.csv"


@contextlib.contextmanager
def refused_in_one_line():
    try:
        yield
    except abm.InputError as error:
        assert "\n" not in str(error)


def junk(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=25).map("".join)


@st.composite
def saved(draw, header, rows):
    """These rows, in one of the ways that programs and people save a table."""
    delimiter = draw(st.sampled_from(",;\t|"))
    mark = draw(st.sampled_from(".," if delimiter == ";" else "."))
    spell = draw(st.sampled_from([str, str.upper, str.title, " {} ".format]))
    title = draw(st.sampled_from([[], [["Field notes"]], [["Field notes", *[""] * (len(header) - 1)], []]]))
    rows = [[f"{cell:.17e}".replace(".", mark) if isinstance(cell, float) else cell for cell in row] for row in rows]
    rows.insert(draw(st.integers(0, len(rows))), draw(st.sampled_from([[], [""] * len(header)])))
    text = io.StringIO()
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    ending = draw(st.sampled_from(["\n", "\r\n"]))
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending)
    writer.writerows([*title, list(map(spell, header)), *rows])
    return draw(st.sampled_from([bytes, gzip.compress]))(text.getvalue().encode(draw(st.sampled_from(ENCODINGS))))


ENCODINGS = ["utf-8", "utf-8-sig"]
WORDS = st.text("ab ,;\t\"'é\n", max_size=6).map("w{}z".format)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)
PIECES = [*'ab12 ,,;\t"#%.-:\n\n\n', "NA", "\r\n", "{", "}", "\N{NO-BREAK SPACE}", "\f", "1e999", "9" * 25]
CELLS = ["", "0", "1", "-1", "2.5", "1e999", "9" * 25, "NA", "nan", "x", "8:30", "0:01:30", "2024-03-01", "(1)", "[1]"]


@seeded(100)
@given(st.lists(st.tuples(NUMBERS, WORDS, st.integers(-(10**17), 10**17)), min_size=1, max_size=8), st.data())
def test_a_table_is_read_back_exactly_however_it_was_saved(path, rows, data):
    path.write_bytes(data.draw(saved(["x", "words", "n"], rows)))
    assert list(abm.read_table(path, ["x", "words", "n"]).itertuples(index=False, name=None)) == rows


@seeded(40)
@given(st.lists(st.tuples(st.integers(-3, 2000), st.integers(-3, 2000)), min_size=4, max_size=12), st.data())
def test_an_edge_list_gives_its_edges_however_it_was_saved(path, edges, data):
    path.write_bytes(data.draw(saved(["source", "target"], edges)))
    network = abm.read_network(path)
    assert sorted(network.nodes) == sorted({node for edge in edges for node in edge})
    found = {frozenset(network.nodes[end] for end in edge) for edge in network.edges.tolist()}
    assert found == {frozenset(edge) for edge in edges if len(set(edge)) == 2}


@seeded(400)
@given(junk(*PIECES), st.sampled_from([{}, {"header": False}, {"numbers": ["a"]}]))
def test_any_text_is_a_table_or_refused(path, text, options):
    path.write_bytes(text.encode())
    with refused_in_one_line():
        assert abm.read_table(path, **options).index.is_unique


@seeded(300)
@given(junk(*'ab0112 ,,,;\t"#.\n\n\n', "from,to\n", "1,2\n"))
def test_any_text_is_a_network_or_refused(path, text):
    path.write_bytes(text.encode())
    with refused_in_one_line():
        nodes = abm.read_network(path).nodes
        assert nodes and "" not in nodes


def read_scenarios(path):
    return scenario_axis(Constructor(abm.load_model("voter")), path, {})


@pytest.mark.parametrize(
    ("reader", "header"),
    [
        (read_bodies, "name,mass,x,y,vx,vy"),
        (read_trace, "arrival,service,patience,priority"),
        (read_scenarios, "scenario,size,share,opinions"),
    ],
)
@seeded(40)
@given(data=st.data())
def test_any_cells_give_every_row_or_a_refusal(path, reader, header, data):
    width = header.count(",") + 1
    cell = st.sampled_from(CELLS) | st.just("1")
    rows = data.draw(st.lists(st.lists(cell, min_size=width, max_size=width).filter(any), min_size=1, max_size=3))
    path.write_text("\n".join([header, *map(",".join, rows)]))
    with refused_in_one_line():
        assert len(reader(path)) == len(rows)


PARAMETERS = [(Constructor(abm.load_model(name)), key) for name in SHIPPED for key in abm.load_model(name).parameters]
BOUNDED = [parameter for each, name in PARAMETERS if (parameter := each.parameter(name)).min is not None]
TYPED = st.one_of(
    st.sampled_from([*CELLS, "none", "True", "[" * 300, "9" * 5000, "{[]:1}", "1j", "\0", "sNaN:1:1"]),
    st.lists(st.sampled_from([*"0159-.:,e[](){}' ", "inf", "e-999999"]), max_size=6).map("".join),
    (st.floats() | st.integers()).map(str),
)


@seeded(400)
@given(st.sampled_from(PARAMETERS), TYPED)
def test_any_text_gives_a_parameter_a_value_within_its_limits_or_a_refusal(which, text):
    constructor, name = which
    parameter = constructor.parameter(name)
    with refused_in_one_line():
        value = parameter.parse(text)
        if value is not None:
            assert parameter.min is None or value >= parameter.min
            assert parameter.max is None or value <= parameter.max
            assert not parameter.choices or value in parameter.choices
    with refused_in_one_line():
        assert Request(vary={name: text}).arguments(constructor)["vary"][name]


@seeded(100)
@given(st.sampled_from(BOUNDED), st.data())
def test_a_number_within_its_limits_is_read_as_it_was_typed(parameter, data):
    if isinstance(parameter.kind, kinds.Whole):
        value = data.draw(st.integers(parameter.min, parameter.max or 2**63 - 1))
    else:
        value = data.draw(st.floats(parameter.min, parameter.max))
    assert parameter.parse(str(value)) == value


@seeded(100)
@given(st.text('=+-@ \t\r\n1a(,"', min_size=1, max_size=6))
def test_no_text_that_we_write_starts_a_formula(text):
    written = csv.reader(io.StringIO(csv_bytes(pd.DataFrame({text: [text]})).decode(), newline=""))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    for (cell,) in written:
        assert cell in (text, f"'{text}") and not cell.lstrip().startswith(tuple("=+-@"))


def test_a_files_name_that_is_nearly_python_gets_no_warning(recwarn):
    assert abm.load_model("baseball").parameters["plays"].parse("2019innings.csv") == "2019innings.csv"
    assert not recwarn.list
