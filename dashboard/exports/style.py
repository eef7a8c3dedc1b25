"""How a figure is printed: its size, its type and whether it has a title."""

import base64
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ...analysis import settings
from ...analysis.errors import InputError
from ..plotting import theme

COLUMN_WIDTHS_MM = {"single": 89, "one_and_half": 120, "double": 183}
_FAMILIES = {"screen": "Inter, Arial, sans-serif", "standard": "Arial, Helvetica, sans-serif"}
_MM_PER_POINT = 25.4 / 72
_NARROWEST_PX = 240
_MENDS = {
    "width": "Give single, one_and_half, double, or 40 to 500 mm.",
    "height": "Give 20 to 500 mm.",
    "font_size": "Give 4 to 36 points.",
    "font": "Give screen or standard.",
    "title": "Give True or False.",
}


class Style(BaseModel):
    """The keywords of `Result.write_figure`, which describes them."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    width: Literal["single", "one_and_half", "double"] | Annotated[float, Field(ge=40, le=500)] = "double"
    height: Annotated[float, Field(ge=20, le=500)] | None = None
    font_size: float = Field(7, ge=4, le=36)
    font: Literal["screen", "standard"] = "screen"
    title: bool = True

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        try:
            style = cls(**given)
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            mend = _MENDS.get(name, f"A figure's settings are {', '.join(_MENDS)}.")
            raise InputError(f"{name} cannot be {given[name]!r}. {mend}") from None
        if style.width_px < _NARROWEST_PX:
            raise InputError(
                f"Type of {style.font_size:g} points does not fit a figure {style.width_mm:g} mm wide. "
                "Choose smaller type or a wider figure."
            )
        return style

    @property
    def width_mm(self) -> float:
        return COLUMN_WIDTHS_MM[self.width] if isinstance(self.width, str) else self.width

    @property
    def mm_per_px(self) -> float:
        """A figure is laid out in the screen's size of type, and then scaled as a whole."""
        return float(self.font_size * _MM_PER_POINT / theme.FONT["size"])

    @property
    def width_px(self) -> int:
        return round(self.width_mm / self.mm_per_px)

    @property
    def family(self) -> str:
        return _FAMILIES[self.font]

    @property
    def fonts(self) -> list[dict[str, str]]:
        """The faces that a file must carry with it."""
        return inter_faces() if self.font == "screen" else []


@cache
def inter_faces() -> list[dict[str, str]]:
    """Of fixed weights, since Chrome turns a variable font into drawings in a PDF."""
    faces = []
    for weight in ("400", "600"):
        content = base64.b64encode(
            (settings.SHIPPED / "assets" / "fonts" / f"inter-{weight}.woff2").read_bytes()
        )
        faces.append(
            {"family": "Inter", "weight": weight, "source": f"url(data:font/woff2;base64,{content.decode()})"}
        )
    return faces
