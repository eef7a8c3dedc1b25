import re
import shutil
from pathlib import Path

import pytest

import spikelens
from spikelens.analysis.methods import MODULES
from spikelens.analysis.runtime.dispatch import request_class
from spikelens.analysis.runtime.run import Runner
from spikelens.cli.fields import reference
from spikelens.dashboard.address import Address
from spikelens.dashboard.pages import all_pages

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def manual(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def examples(page):
    """Those that start with a file's name are run as files, by test_plugins.py."""
    return re.findall(
        r"^```python\n(?!# \w+\.py\n)(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.stem)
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


def test_the_index_lists_every_page_and_every_picture_is_shown():
    pages = {page.name for page in ROOT.glob("docs/*.md")} - {"README.md"}
    assert [name for name in pages if f"]({name})" not in manual("README.md")] == []
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert [picture.name for picture in ROOT.glob("docs/*.png") if f"{picture.name})" not in text] == []


def test_the_addresses_of_the_guides_suit_their_demos():
    addresses = re.findall(r"`(/\w+\?[^`]+)`", manual("tutorial.md") + manual("questions.md"))
    assert addresses
    for address in map(Address.parse, addresses):
        request = request_class(address.page)(**address.fields)
        request.resolve(Runner().context(request))


def test_the_tutorial_quotes_the_titles_that_it_gets():
    tutorial = " ".join(manual("tutorial.md").split())
    request = {"analysis": "timecourse", "data": "demo-flow/mouse-b-expert", "label": "choice"}
    for area in ("M2", "CA1"):
        title = spikelens.run({**request, "units": {"area": [area]}}).finding.text
        assert f'"{title.partition(";")[0]}"' in tutorial


def test_the_field_reference_is_current():
    assert manual("fields.md") == reference(sorted(MODULES)), "run: spikelens fields > docs/fields.md"


def test_the_reference_gives_each_analysis_exactly_its_fields():
    sections = dict(
        re.findall(r"^### `?(.+?)`?\n(.*?)(?=^#|\Z)", reference(MODULES), re.DOTALL | re.MULTILINE)
    )

    def rows(title):
        return set(re.findall(r"^\| `(\w+)`", sections[title], re.MULTILINE))

    for name in MODULES:
        listed = rows(name)
        for group, word, names in re.findall(
            r"\[(.+?)\]\(#.+?\)(?: \((only|except) (.+?)\))?", sections[name]
        ):
            named = set(re.findall(r"\w+", names))
            listed |= named if word == "only" else rows(group) - named
        assert listed == set(request_class(name).model_fields), name


def test_the_index_names_every_page_as_the_rail_does():
    listed = re.findall(r"^\| \[(.+)\]\(.+\) \| `/(\w+)`", manual("pages.md"), re.MULTILINE)
    assert listed == [(page.title, name) for name, page in all_pages().items()]
