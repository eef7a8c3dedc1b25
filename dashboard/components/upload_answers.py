"""The questions of the Add data form, and its answers as a session.toml and back."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import tomli_w

from ...analysis.data.readers.folder import NO_TRIALS
from ...analysis.data.upload_previews import Preview
from ...analysis.errors import InputError
from ...analysis.text import joined

MORE = "more"  # the key of the box that takes any further TOML
MORE_TITLE = "Anything else, as in session.toml"
_NOT_SETTINGS = ("name", "study", MORE)
_STATE = re.compile(r"State it in session\.toml, under \[(\w+)\]: (.*)\.$", re.DOTALL)


@dataclass(frozen=True)
class Question:
    """`key` is the dotted place of its answer in session.toml; an item of a list ends in its position."""

    key: str
    title: str
    form: Literal["one", "many", "text", "number", "lines"] = "one"
    choices: Mapping[str, str] = field(default_factory=dict)
    placeholder: str = ""
    required: bool = False
    if_cleared: str | None = None  # what session.toml says then
    folded: bool = False


@dataclass
class Section:
    """A part of the page that is drawn anew when its contents change."""

    files: dict[str, str] = field(default_factory=dict)  # the user's name, by the one that it is kept under
    preview: Preview | None = None
    variables: dict[str, str] = field(default_factory=dict)
    problem: str = ""
    questions: list[Question] = field(default_factory=list)


class Form:
    """Each question's value is the user's answer if that fits the files, and else the suggestion."""

    def __init__(self, answers: Mapping[str, Any], suggests: bool = True) -> None:
        self.answers, self.suggests = answers, suggests
        self.sections: dict[str, Section] = defaultdict(Section)
        self.values: dict[str, Any] = {}

    def ask(self, section: str, question: Question, suggestion: Any = None) -> Any:
        value = self.answers.get(question.key, suggestion)
        if question.form == "many":
            value = [
                one for one in ([value] if isinstance(value, str) else value or []) if one in question.choices
            ]
        elif question.form == "one" and value and str(value) not in question.choices:
            value = suggestion
        self.sections[section].questions.append(question)
        self.values[question.key] = value = normal(value)
        return value

    def _questions(self) -> Iterator[tuple[str, Question]]:
        return ((name, question) for name, part in self.sections.items() for question in part.questions)

    def _place(self, section: str, question: Question) -> str:
        tile = section.partition("-")[0].capitalize()
        return f"“{question.title}” ({tile}{', More' * question.folded})"

    def check_complete(self) -> None:
        for section, question in self._questions():
            if question.required and self.values[question.key] is None:
                raise InputError(f"Answer {self._place(section, question)}.")

    def stated(self) -> dict[str, Any]:
        """The contents of session.toml. Only what was asked is taken from the browser's answers."""
        flat: dict[str, Any] = {}
        for _, question in self._questions():
            value = question.if_cleared if self.values[question.key] is None else self.values[question.key]
            whole, _, position = question.key.rpartition(".")
            if value is None or question.key in _NOT_SETTINGS:
                continue
            if position.isdecimal():
                flat.setdefault(whole, []).append(value)
            elif set(question.choices) == {"true", "false"}:
                flat[question.key] = value == "true"
            else:
                flat[question.key] = (
                    value.strip() if question.form == "text" and isinstance(value, str) else value
                )
        try:
            more = tomllib.loads(self.values.get(MORE) or "")
        except ValueError as error:
            raise InputError(f"“{MORE_TITLE}” (About, More) is not TOML: {error}.") from None
        return _nested([*_flat(more).items(), *flat.items()])

    def pointing_at_controls(self, message: str) -> str:
        """Where a message says what to state in session.toml, it names the controls that state it."""
        message = message.replace(NO_TRIALS, "has no trials. Choose a table of them on the Trials tile.")
        if not (found := _STATE.search(message)):
            return message
        table, setting = found.groups()
        words = set(re.findall(r"\w+", re.sub(r"\".*?\"|'.*?'", "", setting)))
        places = [
            self._place(section, question)
            for section, question in self._questions()
            if question.key.startswith(f"{table}.") and words & set(question.key.split(".")[1:])
        ]
        mend = f"Write it in “{MORE_TITLE}” (About, More), under [{table}]: {setting}."
        return message[: found.start()] + (f"See {joined(places)}." if places else mend)


def normal(value: Any) -> Any:
    """Controls have several ways of being empty."""
    return None if value in ("", []) else value


def _flat(stated: Mapping[str, Any], within: tuple[str, ...] = ()) -> dict[tuple[str, ...], Any]:
    flat: dict[tuple[str, ...], Any] = {}
    for key, value in stated.items():
        is_table = isinstance(value, dict) and value
        flat |= _flat(value, (*within, key)) if is_table else {(*within, key): value}
    return flat


def _nested(entries: Iterable[tuple[str | tuple[str, ...], Any]]) -> dict[str, Any]:
    stated: dict[str, Any] = {}
    for place, value in entries:
        *tables, key = place.split(".") if isinstance(place, str) else place
        table = stated
        for name in tables:
            if not isinstance(table := table.setdefault(name, {}), dict):
                raise InputError(f"In “{MORE_TITLE}” (About, More), {name} must be a table: [{name}].")
        table[key] = value
    return stated


def as_answers(stated: Mapping[str, Any]) -> dict[str, Any]:
    """Every entry of a session.toml under the key of the question that would ask for it."""
    answers: dict[str, Any] = {}
    for place, value in _flat(stated).items():
        if place == ("variables", "axes") and isinstance(value, list):
            answers |= {f"variables.axes.{position}": axis for position, axis in enumerate(value)}
        elif isinstance(value, bool):
            answers[".".join(place)] = str(value).lower()
        else:
            answers[".".join(place)] = value.isoformat() if hasattr(value, "isoformat") else value
    return {key: value for key, value in answers.items() if key not in _NOT_SETTINGS}


def unasked(stated: Mapping[str, Any], form: Form) -> str:
    """As TOML, the entries of a session.toml that the form's answers would not give back."""
    given = _flat(form.stated())
    rest = [
        (place, value)
        for place, value in _flat(stated).items()
        if place not in given and value != {} and not (value == "" and ".".join(place) in form.values)
    ]
    return tomli_w.dumps(_nested(rest))
