import numpy as np
import pandas as pd
import pytest

from spikelens import InputError
from spikelens.analysis.features.filters import matching_rows
from spikelens.analysis.runtime.dispatch import parse_request

TABLE = pd.DataFrame({"x": [1, 2, 3, np.nan], "area": ["V1", "M1", None, "V1"]})


def kept(where):
    request = parse_request({"analysis": "psth", "where": where})
    assert parse_request({"analysis": "psth", **request.parameters()}) == request
    return np.flatnonzero(matching_rows(TABLE, request.where, "where")).tolist()


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ({"x": {"above": "1"}}, [1, 2]),
        ({"x": {"below": 3}}, [0, 1]),
        ({"x": {"min": 1, "max": 3, "not": "2"}}, [0, 2]),
        ({"area": {"not": ["V1", "absent"]}}, [1, 2]),
    ],
)
def test_comparisons(where, rows):
    assert kept(where) == rows


@pytest.mark.parametrize("where", [{"x": {"over": 1}}, {"x": {"above": "a"}}, {"area": {"below": 1}}])
def test_a_comparison_that_cannot_be_made_is_refused(where):
    with pytest.raises(InputError, match="where"):
        kept(where)
