import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest

import abm
from abm.tables import files, row_error

CLEAN = "name,mass,n\nSun,1.5,1200\nEarth Moon,0.003,2\nCérès,-2.25e-06,3\n"
EXPECTED = {"name": ["Sun", "Earth Moon", "Cérès"], "mass": [1.5, 0.003, -2.25e-06], "n": [1200, 2, 3]}
HEADER, BODY = CLEAN.split("\n", 1)

SAVED_AS = {
    "clean": CLEAN,
    "no last newline": CLEAN.strip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace("Earth Moon", '"Earth Moon"').replace(",", "   "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "German thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "English thousands": CLEAN.replace("1200", '"1,200"'),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "padded quotes": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "padded": CLEAN.replace(",", " , "),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing commas": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "comments": '# a 5" disk, b, c\n#note\n' + CLEAN.replace("\nEarth", "\n% more\nEarth"),
    "commented header": "# " + CLEAN,
    "title": "Bodies, 2020\n\n" + CLEAN,
    "full-width title": "Bodies, by mass, draft\n\n" + CLEAN,
    "padded title": "Bodies,,\nAuthor:,Ann,\n" + CLEAN,
    "repeated header": CLEAN.replace("\nEarth", f"\n{HEADER}\nEarth"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.fixture
def read(tmp_path):
    def read(content, *args, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return abm.read_table(path, *args, **options)

    return read


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("columns", [None, list(EXPECTED)])
@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_result(read, form, columns):
    table = read(SAVED_AS[form], columns)
    assert table.to_dict("list") == EXPECTED
    assert (table["mass"].dtype, table["n"].dtype) == (np.float64, np.int64)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("# only this\n\n", {}, "only comments"),
        (b"a,b\n1,2\ncaf\xe9,3\n", {}, "line 3 is not UTF-8"),
        (CLEAN.encode("utf-16"), {}, "line 1 is not UTF-8"),
        (b"a\n\0\0\n", {}, "line 2 is not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-12], {}, "cut short"),
        (b"PK\x03\x04junk", {}, "cannot be read as an Excel workbook"),
        (b"PAR1\0junk", {}, "cannot be read as Parquet"),
        (b"\xd0\xcf\x11\xe0junk", {}, "save it as .xlsx"),
        ("1,2\n3,4\n", {}, "line 1 holds numbers, not a header"),
        ("1.5,2\n3,4\n", {}, "line 1 holds numbers, not a header"),
        ("a,b\nkg,m\n1,2\n", {}, "either line 1 or 2 may be the header"),
        ("a,b\n1,2\n3\n4,5\n", {}, "line 3 has only one cell"),
        ("a,b\n1,2\n3,4,5\n6,7\n", {"columns": ["a"]}, "line 3 has 3 cells"),
        ("a,b\n1,2,3\n4,5,6\n", {}, "line 2 has 3 cells"),
        ("a,b\nx,y,z\nu,v,w\n", {}, "line 2 has 3 cells"),
        ('a,b\n1,"x\n2,y\n', {}, "line 2 has a quote that is never closed"),
        ('a,b\n1,x\n2,"y', {}, "line 3 has a quote that is never closed"),
        ("a,b\nx,1\ny,2\nTotal,3\n", {"columns": ["b"]}, "line 4 looks like a total"),
        ("a,b\n1,2\n#3,4\n", {}, "line 3 may be a comment or a row"),
        (CLEAN, {"columns": ["name", "x", "y"]}, "no column 'x', 'y'; its columns are 'name', 'mass', 'n'"),
        (CLEAN, {"columns": ["name", "mas"]}, "is 'mass' meant"),
        ("a,b\n1,2\n\n3,oops\n", {"numbers": ["b"]}, "line 4: b is 'oops', which is not a number"),
        ("a,b\n1,0x10\n", {"numbers": ["b"]}, "not a number"),
        ("a;b\n1;2,5\n2;3,5\n3;4.5\n", {"numbers": ["b"]}, "line 4: b is '4.5'"),
        ("a;b\n1;2\n2;1.234\n", {}, "line 3: b is '1.234', where the mark may be decimal or for thousands"),
        ('a,b\n1,"1,234"\n', {}, "may be decimal or for thousands"),
        ("a,b\n1,2\n3,NA\n", {"filled": ["b"]}, "line 3: b has no value"),
        ("a,b\n1,x\n3,\n", {"filled": ["b"], "text": ["b"]}, "line 3: b has no value"),
        ("AB,ab\n1,2\n", {"columns": ["Ab"]}, "either may be 'Ab'"),
        ("a,a\n1,2\n", {"columns": ["a"]}, "either may be 'a'"),
    ],
)
def test_a_refusal_is_one_line_naming_the_file_and_the_cause(read, content, options, message):
    with pytest.raises(abm.InputError, match=rf"^\S+table.csv: .*{message}.*\Z"):
        read(content, **options)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(abm.InputError, match=r"absent\.csv: no such file"):
        abm.read_table(tmp_path / "absent.csv")
    with pytest.raises(abm.InputError, match="is a folder"):
        abm.read_table(tmp_path)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_counts_unpacked_bytes(read, monkeypatch, pack):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    with pytest.raises(abm.InputError, match=r"limit of 0\.001 MB"):
        read(pack(b"a\n" + b"1\n" * 1000))


def test_columns_come_back_as_the_caller_spells_them(read):
    table = read(" Body Name ,other,MASS\nSun,x,1\n", ["mass", "body_name"], optional=["vx", "Other"])
    assert table.to_dict("list") == {"mass": [1], "body_name": ["Sun"], "Other": ["x"]}


def test_names_that_differ_in_case_stay_apart(read):
    assert read("VIOLENT,violent\n0,5\n", ["violent"]).to_dict("list") == {"violent": [5]}
    assert list(read("VIOLENT,x\n0,5\n", ["VIOLENT"], optional=["violent"])) == ["VIOLENT"]


def test_repeated_names(read):
    assert list(read("a,b,a\n1,2,3\n")) == ["a", "b", "a.1"]
    assert read('a,b,a\n1,2,"1"\n', ["a"]).to_dict("list") == {"a": [1]}


def test_a_title_that_repeats_a_name_is_not_the_header(read):
    assert read("Mass\n\nname,mass\nSun,1\nMars,2\n", ["mass"])["mass"].tolist() == [1, 2]


def test_a_value_that_repeats_a_name_is_not_the_header(read):
    with pytest.raises(abm.InputError, match="no column 'mass'"):
        read("kind,value\nmass,1\nspeed,2\n", ["mass"])


def test_missing_values_codes_and_text(read):
    table = read("x,code,land,kind\n1,007,NA,null\nnull,010,DE,None\n#N/A,1,,a\n", text=["land"])
    assert table["x"].isna().tolist() == [False, True, True]
    assert table["code"].tolist() == ["007", "010", "1"]
    assert table["land"].tolist() == ["NA", "DE", ""]
    assert table["kind"].isna().tolist() == [True, False, False]
    assert read("code\n007\n", numbers=["code"])["code"].tolist() == [7]


@pytest.mark.parametrize(("decimal", "value"), [(".", 1.234), (",", 1234)])
def test_decimal_settles_an_ambiguous_number(read, decimal, value):
    assert read("a;b\n1;1.234\n", decimal=decimal)["b"].tolist() == [value]


def test_a_single_column(read):
    assert read("wait time\n1,5\n20,25\n").to_dict("list") == {"wait time": [1.5, 20.25]}
    assert read("full name\nAnn Lee\nBo Li\n").to_dict("list") == {"full name": ["Ann Lee", "Bo Li"]}
    table = read('x\n1\n""\n\n2\n\n')
    assert table["x"].isna().tolist() == [False, True, False]
    assert table.attrs["empty_lines"] == 1


def test_a_header_alone_gives_no_rows(read):
    assert read("a,b\n", numbers=["a"]).shape == (0, 2)


def test_the_index_is_the_line_in_the_file(read):
    table = read('Title\n# note\na,b\n1,"two\n\n# lines"\n\n2,x\n')
    assert table["b"].to_dict() == {4: "two\n\n# lines", 8: "x"}
    assert str(row_error(table, 8, "too small")).endswith("table.csv: line 8: too small")


def test_without_a_header_cells_stay_as_written(read):
    assert read("1 007\nNA 1.0\n", header=False).to_numpy().tolist() == [["1", "007"], ["NA", "1.0"]]


def test_excel(tmp_path):
    rows = [["Bodies"], [], list(EXPECTED), *zip(*EXPECTED.values(), strict=True)]
    table = abm.read_table(workbook(tmp_path / "one.xlsx", notes=[["Read me"]], data=rows))
    assert table.to_dict("list") == EXPECTED
    assert (table.index.name, table.index.tolist()) == ("row", [4, 5, 6])

    two = workbook(tmp_path / "two.xlsx", data=rows, more=[["x"], [1.234]])
    assert abm.read_table(two, sheet="more").to_dict("list") == {"x": [1.234]}
    with pytest.raises(abm.InputError, match=r"several sheets \('data', 'more'\)"):
        abm.read_table(two)
    with pytest.raises(abm.InputError, match="no sheet 'other'"):
        abm.read_table(two, sheet="other")


def test_parquet(tmp_path):
    path = tmp_path / "table.parquet"
    pd.DataFrame(EXPECTED, index=[7, 3, 9]).to_parquet(path)
    assert abm.read_table(path).to_dict("list") == EXPECTED
    assert abm.read_table(path, ["MASS"]).to_dict("list") == {"MASS": EXPECTED["mass"]}
    with pytest.raises(abm.InputError, match="row 1: name is 'Sun', which is not a number"):
        abm.read_table(path, numbers=["name"])


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("retrosheet_2019.csv.gz", ["GAME_ID", "INN_CT", "OUTS_CT", "BASE1_RUN_ID"]),
        ("statcast_2020-09-03_raw.csv.gz", ["release_speed", "pitcher", "events", "on_1b"]),
        ("protest_survey.csv", ["VIOLENT", "violent", "sdo"]),
        ("de421_j2000.csv", ["body", "x", "vz"]),
    ],
)
def test_public_files_agree_with_pandas(public_data, name, columns):
    path = public_data(name)
    table = abm.read_table(path, columns).reset_index(drop=True)
    pd.testing.assert_frame_equal(table, pd.read_csv(path, usecols=columns)[columns], rtol=1e-12, atol=0)


@pytest.mark.parametrize(
    "text",
    [
        "name,team,\nann,red,left\nbob,blue,3\ncy,red,4\n",
        "name:,team,\nann,red,left\nbob,blue,3\ncy,red,4\n",
        "name,\nann,left\nbob,3\ncy,4\n",
        "first name,\nann,left\nbob,3\ncy,4\n",
        "first name,\nann,2\nbob,3\ncy,4\n",
        "first name,\nann,left\nbob,right\ncy,left\n",
    ],
)
def test_a_header_whose_last_name_is_empty_is_not_taken_for_a_title(read, text):
    with pytest.raises(abm.InputError, match="either line 1 or 2 may be the header"):
        read(text)
    name = text.partition(",")[0]
    assert read(text, [name])[name].tolist() == ["ann", "bob", "cy"]


def test_numbers_below_tell_a_title_from_a_header_less_a_name(read):
    assert read("Law schools,\nLSAT,GPA\n576,3.39\n635,3.3\n").columns.tolist() == ["LSAT", "GPA"]
    assert read("wait time,\n1.5,late\n2,early\n")["wait time"].tolist() == [1.5, 2]


def test_others_are_read_beside_the_named_columns(read):
    table = read("My bodies,\nNAME,Mass\nSun,1\n", optional=["mass", "radius"], others=True)
    assert table.to_dict("list") == {"NAME": ["Sun"], "mass": [1]}


def test_a_quoted_line_break_between_two_batches_of_lines(tmp_path):
    rows = [f"{i},x" for i in range(20_000)]
    rows[16_383] = '16383,"two\nlines"'
    (path := tmp_path / "table.csv").write_text("\n".join(["n,note", *rows]))
    table = abm.read_table(path)
    assert table["n"].tolist() == list(range(20_000))
    assert table["note"].iloc[16_383] == "two\nlines"


def test_gzip_files_joined_end_to_end(tmp_path):
    (path := tmp_path / "table.csv.gz").write_bytes(gzip.compress(CLEAN.encode()) * 2)
    assert abm.read_table(path)["name"].tolist() == 2 * EXPECTED["name"]
