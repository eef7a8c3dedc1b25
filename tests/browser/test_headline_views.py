import pytest

PAGES = ("psth", "timecourse", "scalespace", "clusters")


def assert_draws(tab, address):
    tab.open(address)
    assert tab.messages() == [], address
    assert tab.page.locator(".card.plot .cartesianlayer .subplot").count() > 0, address
    assert all(tab.titles()), address
    assert tab.collisions() == [], address


@pytest.mark.parametrize(
    "data", ["premotor-decision", "prefrontal-two-step", "auditory-tones", "neuropixels-contrast"]
)
def test_real_recordings_draw(real, recordings, data):
    sessions = sorted(path.parent.name for path in (recordings / data).glob("*/session.toml"))
    for page in PAGES:
        assert_draws(real, f"{page}?data={'/'.join([data, *sessions[:1]])}")
    assert real.page.locator(".badge:visible").count() == 0


def test_the_demo_draws_and_is_badged(demo):
    for page in (*PAGES, "contexts"):
        assert_draws(demo, page)
        assert demo.page.locator(".badge:visible").count() == len(demo.titles())
