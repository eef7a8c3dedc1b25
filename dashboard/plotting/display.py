"""A study's own names and colours for its columns and their values, applied to whatever a card draws."""

import html
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from ...analysis.core.result import Result
from ...analysis.data.display import ColumnDisplay
from ...analysis.data.references import open_data
from ...analysis.data.study import as_study
from ...analysis.data.table import header_key
from ...analysis.errors import InputError
from ...analysis.text import as_sentence, as_text
from ...analysis.wording.columns import named, noun, subject, value_name
from . import theme
from .fitting import plain
from .panel import Panel
from .plot import Plot

# Words that findings are made of. A class called "no" must not rename the one in "No evidence".
_ORDINARY = re.split(
    r"\s+",
    """a above after against all an and any are as at be before below best between beyond both but by can
    chance each evidence first for from higher highest in is it last least less lower lowest mean more most no
    none not of off on one only open or other out over p peak same score than that the three to two under up
    which with within without""",
)


@dataclass(frozen=True)
class Display:
    """The `[display]` tables of session.toml, as they bear on one Result. Tables keep the data's names."""

    phrases: Mapping[str, str]  # replaced wherever they stand as whole words
    names: Mapping[str, str]  # replaced only where they stand alone, as in a legend
    classes: Mapping[str, str]  # the label's values, which may be bare numbers
    label: str  # the label's noun, by which an axis of classes is known
    colours: theme.Chosen

    @classmethod
    def of(cls, result: Result[Any]) -> Self:
        if not (columns := _declared(result)):
            return cls({}, {}, {}, "", theme.Chosen())
        used = {header_key(word): word for word in _words(result)}
        label = getattr(result.request, "label", None) or ""
        phrases: dict[str, str] = {}
        names: dict[str, str] = {}
        colours: dict[str, str] = {}
        own = ColumnDisplay()
        # The label comes last, and so decides a value that two columns share.
        for key in sorted(
            columns, key=lambda key: (header_key(key) == header_key(label), header_key(key) in used)
        ):
            shown, column = columns[key], used.get(header_key(key), key)
            own = shown if header_key(key) == header_key(label) else own
            names |= (found := _phrases(column, shown))
            if header_key(key) in used:
                phrases |= {text: name for text, name in found.items() if text.lower() not in _ORDINARY}
            # A value beside its column's name cannot be mistaken for an ordinary word.
            title = shown.name or noun(column)
            phrases |= {named(column, value): f"{title} {name}" for value, name in shown.values.items()}
            colours |= {value: colour for value, colour in shown.colours.items() if _is_word(value)}
        chosen = theme.Chosen(colours, _as_written(own.colours))
        return cls(phrases, names, _as_written(own.values), noun(label).lower(), chosen)

    def text(self, text: str) -> str:
        if text in self.names or not self.phrases:
            return self.names.get(text, text)
        choices = "|".join(map(re.escape, sorted(self.phrases, key=len, reverse=True)))
        # Not part of a longer word or number, nor the verb in "left out".
        return re.sub(rf"(?<![\w-])({choices})(?![\w-]|\.\d| out\b)", lambda at: self.phrases[at[0]], text)

    def drawn(self, draw: Callable[[], Panel | None]) -> Panel | None:
        """What `draw` makes, in these colours and with these names."""
        with theme.choosing(self.colours):
            panel = draw()
        if panel is None or not (self.names or self.classes):
            return panel
        if panel.plot is not None:
            self._rename(panel.plot)
        heading, title = panel.heading, self.text(panel.title)
        return replace(panel, heading=title if isinstance(heading, str) else replace(heading, text=title))

    def _rename(self, plot: Plot) -> None:
        for axes in plot.all_axes:
            for which, title in axes.titles.items():
                axis, classes = axes.axis[which], self.classes if self.label in title.lower() else {}
                if (key := getattr(axes, which)) in plot.names:
                    plot.names[key] = [classes.get(name) or self.text(name) for name in plot.names[key]]
                if "ticktext" in axis:
                    axis["ticktext"] = [self._escaped(str(text), classes) for text in axis["ticktext"]]
                axes.titles[which] = self.text(title)
                self._retitle(axis)
        for trace in plot.traces:
            trace["name"] = self._escaped(trace["name"], self.classes)
            for bar in (trace.get("colorbar"), trace.get("marker", {}).get("colorbar")):
                self._retitle(bar or {})
                if bar and "ticktext" in bar and trace["type"] != "heatmap":  # a key to many classes
                    bar["ticktext"] = [self._escaped(text, self.classes) for text in bar["ticktext"]]
        for note in plot.layout["annotations"]:
            note["text"] = self._escaped(note["text"], self.classes if note in plot.headings else {})
        self._retitle(plot.layout["legend"])

    def _retitle(self, part: dict[str, Any]) -> None:
        if "text" in part.get("title", {}):
            part["title"] = {**part["title"], "text": self._escaped(part["title"]["text"], {})}

    def _escaped(self, text: str, classes: Mapping[str, str]) -> str:
        typed = html.unescape(text)
        shown = classes.get(typed) or self.text(typed)
        return text if shown == typed else plain(shown)


def _declared(result: Result[Any]) -> dict[str, ColumnDisplay]:
    try:
        sources = () if result.request.data is None else as_study(open_data(result.request.data)).sources
    except InputError:  # a Result can outlive its files
        return {}
    tables = {column: table for source in sources for column, table in source.meta.get("display", {}).items()}
    return {column: ColumnDisplay(**table) for column, table in tables.items()}


def _words(result: Result[Any]) -> Iterator[str]:
    """The texts in a Result's settings and the names of its columns, among which are the columns it used."""
    pending: list[Any] = [value for name, value in result.request if name != "data"]
    pending += [list(table.columns) for table in result.tables.values()]
    while pending:
        if isinstance(item := pending.pop(), str):
            yield item
        elif isinstance(item, Mapping | list | tuple):
            pending += [*item, *item.values()] if isinstance(item, Mapping) else item


def _as_written(by_value: Mapping[str, str]) -> dict[str, str]:
    """TOML's keys are text: `true` and `1.0` stand for the values written True and 1."""
    written = dict(by_value)
    for key, shown in by_value.items():
        if key.lower() in ("true", "false"):
            written[key.capitalize()] = shown
        elif not _is_word(key):
            written[as_text(float(key))] = shown
    return written


def _is_word(value: str) -> bool:
    return not re.fullmatch(r"-?\d+(\.\d+)?|true|false", value, re.IGNORECASE)


def _phrases(column: str, shown: ColumnDisplay) -> dict[str, str]:
    """Each way in which our sentences write a column or one of its values, and what to write in its place."""
    phrases = {}
    if shown.name:
        phrases = {subject(column): as_sentence(shown.name), noun(column): shown.name, column: shown.name}
    for value, name in _as_written(shown.values).items():
        written = value_name(column, value)
        phrases |= {as_sentence(written): as_sentence(name), written: name}
        phrases[f"{column} = {value}"] = f"{shown.name or column} = {name}"
    return phrases
