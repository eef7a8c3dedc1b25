import re
import shutil
from pathlib import Path

import pytest

from spikelens.analysis.methods import MODULES
from spikelens.cli.fields import reference
from spikelens.dashboard.pages import all_pages

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    """Those that start with a file's name are run as files, by test_plugins.py."""
    return re.findall(
        r"^```python\n(?!# \w+\.py\n)(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for example in examples(page):
        exec(example, names)
    assert len(names) > 2


def test_links_lead_somewhere():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8"))
    ]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_links_to_sections_lead_to_headings():
    def anchors(page):
        headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = [
        (page.name, file, anchor)
        for page in PAGES
        for file, anchor in re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", page.read_text("utf-8"))
        if anchor not in anchors(page.parent / file if file else page)
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_field_reference_is_current():
    assert (ROOT / "docs" / "fields.md").read_text("utf-8") == reference(sorted(MODULES)), (
        "run: spikelens fields > docs/fields.md"
    )


def test_the_index_names_every_page_as_the_rail_does():
    index = (ROOT / "docs" / "pages.md").read_text("utf-8")
    listed = re.findall(r"^\| \[(.+)\]\(.+\) \| `/(\w+)`", index, re.MULTILINE)
    assert listed == [(page.title, name) for name, page in all_pages().items()]
