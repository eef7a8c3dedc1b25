"""The uploads that were added. One that is removed or changed is set aside, from where it can come back."""

import os
import time
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from .. import settings
from ..errors import InputError
from .readers.location import Listing

_LONGEST_NAME = 80


def uploads_folder() -> Path:
    return settings.home_folder() / "uploads"


def is_name_part(character: str) -> bool:
    """Letters and digits of any script, with the marks and joiners that many scripts need."""
    return unicodedata.category(character)[0] in "LMN" or character in "_\u200c\u200d"


def checked_name(name: str, what: str) -> str:
    name = unicodedata.normalize("NFC", name.strip())
    is_plain = all(is_name_part(character) or character in " .()+-" for character in name)
    fits = 0 < len(name) <= _LONGEST_NAME and len(name.encode()) <= 240
    if not (is_plain and fits and is_name_part(name[0]) and name[-1] != "."):
        raise InputError(
            f"Give the {what} a name of at most {_LONGEST_NAME} letters, digits, spaces, dots and dashes, "
            "which starts with a letter or digit."
        )
    return name


def _sessions_in(root: Path) -> dict[str, Path]:
    """By "session" or "study/session"."""
    found: dict[str, Path] = {}
    for folder in Listing.of(root).folders:
        listing = Listing.of(folder)
        inner = [] if listing.files.keys() - {"session.toml"} else listing.folders
        found |= {f"{folder.name}/{one.name}": one for one in inner} if inner else {folder.name: folder}
    return found


def stored() -> dict[str, Path]:
    return _sessions_in(uploads_folder())


def stored_at(name: str) -> Path:
    if name not in (found := stored()):
        raise InputError(f"There is no upload called '{name}'. Reload the page.")
    return found[name]


def removed() -> dict[str, Path]:
    """By "<when, in ns>/<name>", the latest first."""
    bins = reversed(Listing.of(uploads_folder() / ".removed").folders)
    return {
        f"{folder.name}/{name}": path
        for folder in bins
        if folder.name.isdecimal()
        for name, path in _sessions_in(folder).items()
    }


def check_free(name: str, listed: Sequence[str], replacing: str | None = None) -> None:
    """`listed` are the names of the server's studies. A study of uploads takes further sessions."""
    uploads = stored()
    own_tops = {other.partition("/")[0] for other in uploads}
    others = [*(other for other in uploads if other != replacing), *(set(listed) - own_tops)]
    top = name.partition("/")[0]
    for other in others:
        other_top = other.partition("/")[0]
        shares_study = "/" in name and "/" in other and top == other_top
        clash, own = (other, name) if shares_study else (other_top, top)
        if clash.casefold() == own.casefold():
            raise InputError(f"There is data called '{clash}' already. Choose another name.")


def move_in(folder: Path, name: str) -> Path:
    target = uploads_folder() / name
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        return folder.rename(target)
    except OSError:  # a rename never replaces a folder that holds files
        raise InputError(f"There is data called '{name}' already. Choose another name.") from None


def remove(name: str) -> str:
    """Returns its key among the `removed`."""
    key = f"{time.time_ns()}/{name}"
    os.renames(stored_at(name), uploads_folder() / ".removed" / key)  # which drops a study left empty
    return key


def restore(key: str, listed: Sequence[str] = ()) -> None:
    """In place of an upload of its name, which is set aside in turn."""
    if key not in (found := removed()):
        raise InputError("That upload is no longer among the removed ones. Reload the page.")
    name = key.partition("/")[2]
    check_free(name, listed, replacing=name)
    if name in stored():
        remove(name)
    os.renames(found[key], uploads_folder() / name)
