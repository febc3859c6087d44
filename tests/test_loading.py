import os
import pickle
import random
import subprocess
import sys
from pathlib import Path

import mesa
import pytest

import abm
from abm.loading import split_class_name
from abm.models.voter import VoterModel

TOWN = """
import abm

class Person(abm.Agent):
    age: int = 3

class Town(abm.Model):
    size: int = abm.param(1)

    def setup(self):
        Person.create_agents(self, self.size)

if __name__ == "__main__":
    raise SystemExit("the main block ran")
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


def write(name, text=TOWN):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def test_a_shipped_name_gives_its_class():
    assert abm.load_model("voter") is VoterModel


def test_an_installed_module_can_be_named():
    assert issubclass(abm.load_model("mesa.examples:Schelling"), mesa.Model)


def test_an_unchanged_file_gives_one_class_however_it_is_named():
    cls = abm.load_model(write("town.py") + ":Town")
    assert cls is abm.load_model("town.py") is abm.load_model(Path("town.py").resolve())


def test_an_edit_takes_effect_though_size_and_date_are_the_same():
    assert abm.load_model(write("town.py")).size == 1
    before = os.stat("town.py")
    write("town.py", TOWN.replace("param(1)", "param(2)"))
    os.utime("town.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert abm.load_model("town.py").size == 2


@pytest.mark.parametrize("name", ["town.py", "random.py", "models.py", "abm.py", "my town-v1.2.py"])
def test_models_pickle_and_shadow_nothing(name):
    model = abm.load_model(write(name))(size=4, rng=1)
    copy = pickle.loads(pickle.dumps(model))
    assert type(copy) is type(model) and len(copy.agents) == 4
    assert sys.modules["random"] is random and sys.modules["abm"] is abm


def test_a_pickle_opens_in_another_process_that_loads_the_file():
    Path("saved").write_bytes(pickle.dumps(abm.load_model(write("own/random.py"))(size=4, rng=1)))
    code = "import abm, pickle; abm.load_model('own/random.py'); print(pickle.load(open('saved', 'rb')).size)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "4"


def test_a_sibling_is_imported_and_the_file_s_own_model_is_the_one_meant():
    town = abm.load_model(write("own/town.py"))
    city = abm.load_model(write("own/city.py", "from town import Town\nclass City(Town): pass"))
    assert city.__name__ == "City" and issubclass(city, town)


def test_folders_with_the_same_file_names_each_get_their_own():
    for size in (5, 6):
        write(f"f{size}/settings.py", f"SIZE = {size}")
        write(f"f{size}/town.py", "from settings import SIZE" + TOWN.replace("param(1)", "param(SIZE)"))
    classes = [abm.load_model(f"f{size}/town.py") for size in (5, 6)]
    assert [cls.size for cls in classes] == [5, 6]
    assert pickle.loads(pickle.dumps(classes)) == classes


def test_a_file_in_a_package_may_import_relatively():
    write("place/__init__.py", "")
    write("place/settings.py", "SIZE = 7")
    write("place/town.py", "from .settings import SIZE" + TOWN.replace("param(1)", "param(SIZE)"))
    assert abm.load_model("place/town.py").size == 7


def test_a_file_that_failed_loads_once_mended():
    with pytest.raises(ZeroDivisionError):
        abm.load_model(write("town.py", "1 / 0"))
    assert abm.load_model(write("town.py")).__name__ == "Town"


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (r"C:\work\town.py:Town", (r"C:\work\town.py", "Town")),
        (r"C:\work\town.py", (r"C:\work\town.py", "")),
        ("C:/work/town.py", ("C:/work/town.py", "")),
        ("C:town.py", ("C:town.py", "")),
    ],
)
def test_a_drive_letter_is_not_a_class(text, parts):
    assert split_class_name(text) == parts


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("votr", "did you mean 'voter'"),
        ("", "choose from"),
        ("towns.py:Town", "did you mean 'town.py'"),
        ("nowhere/town.py", "there is no file nowhere/town.py"),
        ("own/city:Town", "did you mean 'own/city.py:Town'"),
        ("town.py:Twon", "did you mean 'Town'"),
        ("town.py:Person", "has no model 'Person'"),
        ("two.py", "several models (Town, City)"),
        ("none.py", "has no model;"),
        ("no.such.module:Town", "there is no model"),
    ],
)
def test_a_wrong_name_gets_one_line_of_advice(name, advice):
    write("town.py")
    write("own/city.py")
    write("two.py", TOWN + "class City(Town): pass")
    write("none.py", "from abm import Model")
    with pytest.raises(abm.InputError) as caught:
        abm.load_model(name)
    assert advice in str(caught.value) and "\n" not in str(caught.value)
