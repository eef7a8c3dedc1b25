"""Sending a tab only what it does not show yet."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
import xxhash

from ..components.widgets import Control
from .messages import ComponentId, InputState


def _jsonable(value: Any) -> Any:
    if hasattr(value, "to_plotly_json"):
        return value.to_plotly_json()
    return value.tolist() if hasattr(value, "tolist") else list(value)


def as_json(value: object) -> bytes:
    return orjson.dumps(value, default=_jsonable, option=orjson.OPT_NON_STR_KEYS)


def packed(value: Any) -> Any:
    """A figure with its numeric arrays as Plotly's base64 float32 arrays, which browsers read fastest."""
    if isinstance(value, dict):
        return {key: item if key == "customdata" else packed(item) for key, item in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [packed(item) for item in value]
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "iuf" or value.size < 256:
            return value.tolist()
        content = base64.b64encode(np.ascontiguousarray(value, "<f4").data).decode()
        return {"dtype": "f4", "bdata": content, "shape": ",".join(map(str, value.shape))}
    return value


@dataclass(frozen=True)
class Recipe:
    """A control that is built only if `basis`, the arguments of `build`, differs from what is shown."""

    name: str
    build: Callable[..., Control]
    basis: tuple[Any, ...]
    structure: object = None  # a control is laid out anew when this changes, and otherwise only updated


class Screen:
    """Collects changes to components. The tab reports a digest of what it shows in each slot."""

    def __init__(self, shown: Mapping[str, str]) -> None:
        self._before = dict(shown)
        self._noted: dict[str, str] = {}
        self._left: set[str] = set()
        self.updates: list[tuple[ComponentId, dict[str, Any]]] = []
        self.cards: dict[str, dict[str, orjson.Fragment]] = {}
        self.controls: dict[str, InputState] = {}

    @property
    def shown(self) -> dict[str, str]:
        kept = {slot: was for slot, was in self._before.items() if slot.rpartition(":")[0] in self._left}
        return kept | self._noted

    def differs(self, slot: str, content: object) -> bool:
        """Record `content` as the slot's, and return whether the tab shows something else. Bytes are JSON."""
        digest = xxhash.xxh3_64_hexdigest(content if isinstance(content, bytes) else as_json(content))
        self._noted[slot] = digest
        return self._before.get(slot) != digest

    def leave(self, owner: str) -> None:
        """Keep the digests of the slots named "owner:part" that this reply does not set."""
        self._left.add(owner)

    def forget(self, prefix: str) -> None:
        """Treat the slots under a prefix as empty, since their components were rebuilt."""
        self._before = {slot: was for slot, was in self._before.items() if not slot.startswith(prefix)}

    def set(self, slot: str, component: ComponentId, **props: Any) -> None:
        if self.differs(slot, props):
            self.updates.append((component, props))

    def set_card(self, name: str, parts: Mapping[str, bytes]) -> None:
        changed = [part for part, content in parts.items() if self.differs(f"card:{name}:{part}", content)]
        self.cards[name] = {part: orjson.Fragment(parts[part]) for part in changed}

    def set_controls(
        self, container: str, recipes: Sequence[Recipe], arrange: Callable[[dict[str, Any]], Any]
    ) -> None:
        """Rebuild a container only when its list of controls changes, so that a slider survives a drag."""
        rebuilt = self.differs(container, [(recipe.name, recipe.structure) for recipe in recipes])
        layouts = {}
        for recipe in recipes:
            owner = f"control:{recipe.name}"
            if self.differs(f"{owner}:basis", recipe.basis) or rebuilt:
                control = recipe.build(*recipe.basis)
                layouts[recipe.name] = control.layout()
                self._set_control(owner, control, rebuilt)
            self.leave(owner)
        if rebuilt:
            self.updates.append((container, {"children": arrange(layouts)}))

    def _set_control(self, owner: str, control: Control, rebuilt: bool) -> None:
        """Send values apart from other properties, so that the tab can skip one the user changed since."""
        if self.differs(f"{owner}:hidden", control.hidden) and not rebuilt:
            self.updates.append(({"box": control.name}, {"hidden": control.hidden}))
        for part in control.inputs:
            props = part.to_plotly_json()["props"]
            ((input_type, key),) = props.pop("id").items()
            value = props.pop("checked" if input_type == "switch" else "value", None)
            if self.differs(f"{owner}:{key}", props) and not rebuilt:
                self.updates.append((part.id, props))
            stops = control.stops if part is control.inputs[-1] else None
            self.controls[key] = {
                "id": part.id,
                "value": value,
                "stops": stops,
                "of": control.name,
                "built": rebuilt,
            }
