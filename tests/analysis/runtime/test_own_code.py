"""A lab's own Request is cached, and recomputed after any edit to the code that it runs."""

import sys
from types import ModuleType

import pytest

import spikelens
from spikelens.analysis.core.registry import registered

NOTEBOOK = """
import functools, numpy as np, pandas as pd, spikelens
{definitions}

class Mine(spikelens.Request):
    analysis, scope = "mine", "optional"
    {member}

    def compute(self, context):
        print("computed")
        return spikelens.Result(self, {{"values": pd.DataFrame({{"value": [{expression}]}})}})
"""
OTHER_ANALYSIS = """
@spikelens.register
class Other(spikelens.Request):
    analysis, scope = "other", "optional"
    def compute(self, context):
        return spikelens.Result(self, {"values": pd.DataFrame({"value": [VALUE]})})
del Other
"""
# Where the edit is: the definitions above the class, a member of it, and what `compute` returns.
EDITS = {
    "compute": ("", "", "VALUE"),
    "method": ("", "def value(self): return VALUE", "self.value()"),
    "property": ("", "value = property(lambda self: VALUE)", "self.value"),
    "default": ("", "value: int = VALUE", "self.value"),
    "private attribute": ("", "_value: int = VALUE", "self._value"),
    "constant": ("GAIN = VALUE", "", "GAIN"),
    "array": ("GAINS = np.array([VALUE])", "", "GAINS[0]"),
    "inner helper": ("def inner(): return VALUE\ndef outer(): return inner()", "", "outer()"),
    "argument's default": ("def helper(value=VALUE): return value", "", "helper()"),
    "closure": ("helper = (lambda value: lambda: value)(VALUE)", "", "helper()"),
    "decorated helper": ("@functools.cache\ndef helper(): return VALUE", "", "helper()"),
    "partial": ("helper = functools.partial(int, VALUE)", "", "helper()"),
    "helper class": ("class Model:\n    def fit(self): return VALUE\nMODEL = Model()", "", "MODEL.fit()"),
    "module": ("import lab_tools", "", "lab_tools.helper()"),
    "late import": ("def late():\n    from lab_tools import helper\n    return helper()", "", "late()"),
    "analysis run by name": (OTHER_ANALYSIS, "", "spikelens.run({'analysis': 'other'}).table.value[0]"),
}


@pytest.fixture
def run_notebook(tmp_path, monkeypatch, capsys):
    """Runs the notebook afresh with a value. Returns the result's value, and whether it was computed."""
    monkeypatch.setenv("SPIKELENS_CACHE_DIR", str(tmp_path))

    def module(name, code):
        monkeypatch.setitem(sys.modules, name, made := ModuleType(name))
        exec(code, vars(made))
        return made

    def run(definitions, member, expression, value):
        module("lab_tools", f"def helper(): return {value}")
        code = NOTEBOOK.format(definitions=definitions, member=member, expression=expression)
        result = spikelens.run(module("notebook", code.replace("VALUE", str(value))).Mine())
        return result.table.value.item(), "computed" in capsys.readouterr().out

    yield run
    registered.pop("other", None)


@pytest.mark.parametrize("place", EDITS)
def test_it_is_cached_until_it_is_edited(run_notebook, place):
    outcomes = [run_notebook(*EDITS[place], value) for value in (1, 1, 2)]
    assert outcomes == [(1, True), (1, False), (2, True)]


@pytest.mark.parametrize(
    ("definitions", "expression"),
    [("GAIN = VALUE", "eval('GAIN')"), ("GAINS = iter(gain for gain in [VALUE])", "next(GAINS)")],
)
def test_code_that_cannot_be_followed_is_not_cached(run_notebook, definitions, expression):
    outcomes = [run_notebook(definitions, "", expression, value) for value in (1, 1, 2)]
    assert outcomes == [(1, True), (1, True), (2, True)]
