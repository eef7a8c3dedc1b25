import pytest
from hypothesis import given
from hypothesis import strategies as st

from spikelens import InputError
from spikelens.dashboard.address import Address
from spikelens.dashboard.components.conditions import from_tags, to_tags
from spikelens.dashboard.controller.catalog import Catalog

text = st.text(st.characters(codec="utf-8"), max_size=8) | st.sampled_from(
    ["1", "01", "true", "null", "[", "a&b=c", "NaN"]
)
scalars = text | st.integers(-999, 999) | st.floats(-1e6, 1e6) | st.booleans() | st.none()
values = (
    scalars | st.lists(scalars, max_size=3) | st.dictionaries(text, st.lists(scalars, max_size=2), max_size=2)
)
fields = st.dictionaries(st.sampled_from(["label", "classes", "where", "unit"]), values)


@given(fields, st.none() | fields, text.filter(bool))
def test_an_address_reads_back_as_it_was(own, pin, data):
    address = Address("psth", {"data": data, **own}, pin, ("a-tour", 3), frozenset({"curve", "hits"}))
    assert Address.parse(str(address)) == address


def test_an_address_can_be_typed():
    address = Address.parse('/lab/timecourse?data=2024&label=choice&classes=["a","b"]&start_ms=-200')
    assert address == Address(
        "timecourse", {"data": "2024", "label": "choice", "classes": ["a", "b"], "start_ms": -200}
    )


def test_filters_read_back_from_their_tags():
    conditions = {"side": ["left", "a = b"], "reaction_ms": {"min": "200", "max": "600"}}
    assert from_tags(to_tags(conditions), of_units=False) == conditions
    conditions = {"<i>": {"above": "1", "below": "3", "not": ["2", ">"]}}
    assert from_tags(to_tags(conditions), of_units=False) == conditions
    assert from_tags(["a!=1", "b>2", "b<=3"], False) == {"a": {"not": ["1"]}, "b": {"above": "2", "max": "3"}}
    assert from_tags(["01", "1"], of_units=True) == ["01", "1"]


def test_a_session_named_without_its_study_is_suggested_with_it():
    with pytest.raises(InputError, match="Did you mean 'demo-auditory/rat1-day1-tones-passive'"):
        Catalog().find("rat1-day1-tones-passive")
