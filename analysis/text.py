"""Small pieces of the sentences that users read."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


def as_text(value: object) -> str:
    """A value as a person would type it: 4800.0 is "4800"."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def listing(values: Iterable[object], most: int = 8) -> str:
    """The first few values, and how many more there are."""
    names = [as_text(value) for value in values]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return (", ".join(names[:most]) + rest) or "none"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun: "1 trial", "1,056 trials"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def spelt(count: int, noun: str) -> str:
    """Like `counted`, with a count below ten as a word: "six blocks"."""
    words = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
    return counted(count, noun).replace(str(count), words[count], 1) if count < 10 else counted(count, noun)


def choose_from(wrong: object, choices: Iterable[object]) -> str:
    """The mend for a name that does not exist."""
    names = [as_text(choice) for choice in choices]
    close = get_close_matches(as_text(wrong), names, n=1)
    return (f"Did you mean '{close[0]}'? " if close else "") + f"Choose from: {listing(names, 30)}."


def joined(values: Iterable[object], most: int = 8) -> str:
    """A list as prose: "A, B and C", or "A, B, C and 4 more"."""
    names = [as_text(value) for value in values]
    if len(names) < 2 or len(names) > most:
        return listing(names, most)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def as_sentence(text: str) -> str:
    """With true minus signs, and a capital unless it opens with a name such as `mPFC`, `neuron_2` or ω²."""
    first = text.partition(" ")[0]
    is_plain_word = re.fullmatch(r"[^\W\d_]+([-'][^\W\d_]+)*[,;:]?", first) and first.islower()
    is_symbol = re.fullmatch("[α-ω]²?", first)
    text = text[0].upper() + text[1:] if is_plain_word and not is_symbol else text
    text = re.sub(r"(?<![^\s(])-(?=0(\.0+)?(?!\.?\d))", "", text)  # what rounds to zero has no sign
    return re.sub(r"(?<![^\s(])-(?=\d)", "\N{MINUS SIGN}", text)
