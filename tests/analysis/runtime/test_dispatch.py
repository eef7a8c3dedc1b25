import pytest

from spikelens import InputError
from spikelens.analysis.runtime.dispatch import IGNORED_FIELDS, parse_request, request_class


@pytest.mark.parametrize("analysis", IGNORED_FIELDS)
def test_ignored_fields_are_accepted_and_hide_no_real_one(analysis):
    ignored = dict.fromkeys(IGNORED_FIELDS[analysis], "anything")
    assert parse_request({"analysis": analysis, **ignored}) == request_class(analysis)()
    assert not ignored.keys() & request_class(analysis).model_fields.keys()


@pytest.mark.parametrize("field", ["lable", "classifier"])
def test_a_misspelt_or_foreign_field_is_an_error(field):
    with pytest.raises(InputError, match=f"clusters has no field '{field}'"):
        parse_request({"analysis": "clusters", field: "choice"})
