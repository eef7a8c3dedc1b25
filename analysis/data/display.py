"""The `[display]` tables of session.toml: how a study's columns and their values are shown."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Colour = Annotated[str, StringConstraints(pattern=r"^#[0-9a-fA-F]{6}$")]


class ColumnDisplay(BaseModel):
    """For one column of the trials or the units, or one key of the sessions."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    name: Name | None = None
    values: dict[Name, Name] = {}
    colours: dict[Name, Colour] = {}
