"""What an address means: its page, its data and its resolved Request."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from ...analysis.core.context import Context
from ...analysis.core.fields.trials import LabelFields
from ...analysis.core.request import Request
from ...analysis.core.trials import saved_view
from ...analysis.data.snapshot import on_one_version
from ...analysis.data.study import Source, Study
from ...analysis.errors import InputError
from ...analysis.features.defaults import default_label
from ...analysis.runtime.job import sentence_for
from ...analysis.runtime.run import Runner
from ...analysis.text import choose_from
from ..address import Address, fields_for
from ..components.page import Page
from ..pages import all_pages
from .catalog import Catalog

_MOST_SESSIONS_TRIED = 3  # of each study, in the search for data that suits a page


@dataclass(frozen=True)
class View:
    """With an `error`, `request` is as much of the address as works, so that the pickers can mend it."""

    address: Address
    page: Page
    study: Study
    source: Source | None  # None for the whole study
    request: Request
    context: Context
    error: str | None = None
    refused: Mapping[str, str] = field(default_factory=dict)  # the fields left out of `request`, and why

    @property
    def data_name(self) -> str:
        return (self.source or self.study).name

    @property
    def pools_sessions(self) -> bool:
        return len(self.context.study.sources) > 1

    @cached_property
    def stamps(self) -> list[str]:
        """Of each session in view. Each asks the disk, so they are taken once."""
        return [source.stamp() for source in self.context.study.sources]

    @cached_property
    def idle_fields(self) -> set[str]:
        """Empty while there is an error, which any picker might mend."""
        return set() if self.error else self.request.idle_fields(self.context)


def page_of(address: Address) -> Page:
    page = all_pages().get(address.page)
    if not isinstance(page, Page):
        raise InputError(f"There is no page '{address.page}'. {choose_from(address.page, all_pages())}")
    return page


def open_view(address: Address, catalog: Catalog) -> View:
    page = page_of(address)
    if "data" in address.fields:
        return _view(address, page, *catalog.find(str(address.fields["data"])))
    # Data that declares a view for this analysis was made for it.
    studies = sorted(
        catalog.studies(), key=lambda study: page.name not in study.sources[0].meta.get("view", {})
    )
    if not studies:
        raise InputError("None of the server's data can be read any more. Its log says why.")
    first = None
    for study in studies:
        for source in [opening_source(study, page), *study.sources[1:_MOST_SESSIONS_TRIED]]:
            view = _view(address, page, study, source)
            if view.error is None:
                return view
            first = first or view
    assert first is not None
    return first


def pinned_view(view: View, catalog: Catalog) -> View | None:
    pin = view.address.pin
    return None if pin is None else open_view(Address(view.address.page, pin), catalog)


def opening_source(study: Study, page: Page) -> Source | None:
    """The session that a study opens on, or None where the page or the saved view asks for all of them."""
    whole = (
        page.opens_on_study
        or page.request.scope == "study"
        or saved_view(study.sources[0].meta, page.name).get("whole_study", False)
    )
    return None if whole and page.request.scope != "session" else study.sources[0]


def _view(address: Address, page: Page, study: Study, source: Source | None) -> View:
    if source is None and page.request.scope == "session":
        source = study.sources[0]
    bare = page.request(data=study if source is None or page.request.scope == "study" else source)
    fields = fields_for(page.request, address.fields)
    fields.pop("data", None)
    try:
        return View(address, page, study, source, *on_one_version(partial(_resolve, bare, fields)))
    except Exception as error:
        request, context, refused = _salvage(bare, fields)
        return View(address, page, study, source, request, context, sentence_for(error), refused)


def _resolve(bare: Request, fields: Mapping[str, Any]) -> tuple[Request, Context]:
    request = bare.replace(**fields)
    context = Runner().context(request)  # whose sessions have the labels that it derives
    if isinstance(request, LabelFields) and request.label_use == "optional" and "label" not in fields:
        # From Python no label means none; on screen there is more to see with one.
        label = saved_view(context.session.meta, bare.analysis).get("label") or default_label(context.session)
        request = request.replace(label=label)
    return request.resolve(context), context


def _salvage(bare: Request, fields: Mapping[str, Any]) -> tuple[Request, Context, dict[str, str]]:
    """As much of the fields as works together, and why each of the others does not."""
    working, kept, refused = None, dict[str, Any](), dict[str, str]()
    names = sorted(fields, key=lambda name: name != "derive")  # the others may name its labels
    for addition in [{}, *({name: fields[name]} for name in names)]:
        try:
            working = _resolve(bare, kept | addition)
            kept |= addition
        except Exception as error:  # already reported
            refused |= dict.fromkeys(addition, str(error))
    # Where nothing works, no field is to blame.
    return (bare, Runner().context(bare), {}) if working is None else (*working, refused)
