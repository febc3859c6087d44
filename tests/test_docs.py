"""The manual's examples run, compiled."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [
    "README.md",
    "docs/motion.md",
    "docs/writing-models.md",
    "docs/events.md",
    *(str(p.relative_to(ROOT)) for p in ROOT.glob("docs/models/*.md")),
]


@pytest.mark.parametrize("page", sorted(PAGES))
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scope = {"__name__": "__main__"}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL):
        exec(example, scope)
    assert scope["model"].engine == "compiled"
    assert scope["model"].time > 0


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
