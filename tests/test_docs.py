"""The manual's examples run, its links lead somewhere, and it lists every public name."""

import re
from pathlib import Path

import pytest

import abm
import abm.visualizations

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")]
MODEL_PAGES = [
    "README.md",
    "docs/figures.md",
    "docs/motion.md",
    "docs/writing-models.md",
    "docs/events.md",
    *(p.relative_to(ROOT).as_posix() for p in ROOT.glob("docs/models/*.md")),
]


def text_of(path):
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", sorted(MODEL_PAGES))
def test_examples_that_run_a_model(page, run_page):
    model = run_page(page)["model"]
    assert model.engine == "compiled"
    assert model.time > 0


def test_experiments(run_page):
    scope = run_page("docs/experiments.md")
    assert len(scope["results"].runs) == 600
    assert scope["spread"].runs["told"].nunique() > 1


def test_statistics(run_page):
    fit = run_page("docs/statistics.md")["fit"]
    assert 0 < fit.low < fit.estimate < fit.high


def test_files(run_page):
    Path("bodies.csv").write_text("name,mass\nSun,1\n")
    Path("friends.csv").write_text("from,to\nAnn,Bo\nBo,Cy\n")
    scope = run_page("docs/files.md")
    assert (scope["bodies"]["mass"].tolist(), list(scope["network"].nodes)) == ([1], ["Ann", "Bo", "Cy"])


def test_the_browser(run_page):
    solara = pytest.importorskip("solara")
    scope = run_page("docs/browser.md")
    assert abm.visualizations.plot(scope["Tank"]()).axes[0].patches[0].get_height() == 8
    box, context = solara.render(scope["Page"](), handle_error=False)
    assert box.children
    context.close()


def test_the_command_line(run_page):
    assert run_page("docs/command-line.md")["run"].time > 0


def test_every_page_with_examples_is_run_by_some_test():
    tests = "".join(map(text_of, ROOT.glob("tests/**/*.py")))
    pages = [page.relative_to(ROOT).as_posix() for page in MANUAL if "```python" in text_of(page)]
    assert [page for page in pages if page not in MODEL_PAGES and f'"{page}"' not in tests] == []


@pytest.mark.parametrize("module", [abm, abm.stats, abm.visualizations])
def test_every_public_name_is_listed(module):
    listed = re.findall(r"`(\w+)`", text_of(ROOT / "docs/api.md"))
    assert set(module.__all__) - {"stats", *listed} == set()


def test_the_readme_lists_every_page():
    readme = text_of(ROOT / "README.md")
    assert [page.name for page in ROOT.glob("docs/**/*.md") if page.relative_to(ROOT).as_posix() not in readme] == []


def test_links_lead_somewhere():
    for page in MANUAL:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", text_of(path), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
                assert anchor in anchors, f"{page.name} links to {target}#{anchor}"
