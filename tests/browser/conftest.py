import os
from functools import cache

import pytest
from driver import CHROMIUM, Tab, chromium, serving

RECORDINGS = ("premotor-decision", "prefrontal-two-step", "auditory-tones", "neuropixels-contrast")


@pytest.fixture(scope="session")
def browser():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def demo_server():
    with serving() as (address, process):
        yield address
        assert "Traceback" not in process.log()


@pytest.fixture(scope="session")
def real_server(recordings):
    with serving(*(recordings / name for name in (*RECORDINGS, "motor-pair", "v1-lfp-contrast"))) as (
        address,
        _,
    ):
        yield address


@pytest.fixture
def new_tab(browser):
    """Opens tabs on a server, and fails the test on any console error or outside request."""
    tabs = []

    def open_tab(server, **options):
        tabs.append(Tab(browser, server, **options))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.context.close()
    assert [problem for tab in tabs for problem in tab.problems] == []


@pytest.fixture(scope="session")
def kept_tabs(browser):
    """One tab a server, kept between tests, since loading the scripts takes longer than most of them."""
    return cache(lambda server: Tab(browser, server))


def borrowed(tab):
    yield tab
    tab.page.keyboard.press("Escape")  # out of any dialog or tour
    tab.open("tours")
    problems, tab.problems = tab.problems, []
    assert problems == []


@pytest.fixture
def demo(kept_tabs, demo_server):
    yield from borrowed(kept_tabs(demo_server))


@pytest.fixture
def real(kept_tabs, real_server):
    yield from borrowed(kept_tabs(real_server))
