"""Analyses by name."""

from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from .request import Request

RequestClass = TypeVar("RequestClass", bound="type[Request]")

registered: dict[str, "type[Request]"] = {}


def register(request_class: RequestClass) -> RequestClass:
    """Class decorator that lets a Request be run by the name in its `analysis`."""
    registered[request_class.analysis] = request_class
    return request_class
