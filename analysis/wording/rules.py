"""The rule of a derived label, as a sentence."""

from collections.abc import Mapping
from typing import Any

from ..text import as_text, joined
from .columns import noun


def describe_rule(name: str, rule: Mapping[str, Any]) -> str:
    """As in "The label “last choice” was the choice on the preceding trial."."""
    return f"The label “{noun(name)}” was {rule_in_words(rule)}."


def rule_in_words(rule: Mapping[str, Any]) -> str:
    if "previous" in rule:
        lag = rule.get("lag", 1)
        when = "on the preceding trial" if lag == 1 else f"{lag} trials earlier"
        return f"the {noun(rule['previous'])} {when}"
    if "cross" in rule:
        return f"each combination of {joined(map(noun, rule['cross']))}"
    if "difference" in rule:
        return " minus ".join(map(noun, rule["difference"]))
    merged = "; ".join(f"{joined(map(as_text, values))} as {name}" for name, values in rule["into"].items())
    others = "other values kept" if rule.get("keep_others") else "other values excluded"
    return f"the {noun(rule['merge'])} with classes merged ({merged}; {others})"
