from typing import Any

from ...analysis.core.context import Context
from ...analysis.core.result import Result
from ...analysis.core.sessions import key_text
from ...analysis.methods.population.decode import Decode
from ...analysis.methods.studies.ablation import Ablation
from ...analysis.methods.studies.survey import Survey
from ..components.page import Card, Click, Page
from ..figures.population import decode
from ..figures.studies import ablation
from ..plotting import scores
from ..plotting.panel import Link


def _open_bands(result: Result[Ablation], click: Click) -> Link | None:
    if click.custom not in result.table.index:
        return None
    arm = result.table.loc[[click.custom], ["kept", "band", "with_dc", "group"]].merge(
        result.tables["points"]
    )
    bands = arm["bands"].iloc[0].split(" + ")
    if result.facts["sessions"] > 1:
        return Link(result.request.derive(Survey, bands=bands).parameters(), page="survey")
    block = scores.own_trials(result, result.tables["points"], arm.iloc[0])
    link = decode.link_to(Decode, result, bands=bands, **block)
    return Link(link.fields, "decode", arm["session"].iloc[0])


def _presets(request: Any, context: Context) -> list[tuple[str, Link]]:
    kinds = {(key_text(source, "task"), key_text(source, "context")) for source in context.study.sources}
    if len(context.study.sources) < 2 or ("speech", "behaving") not in kinds:
        return []
    fields = {"sessions": {"task": ["speech"], "context": ["behaving"]}, "metric": "peirce"}
    return [("Houck 4.11: bands", Link({**fields, "start_ms": 0, "stop_ms": 128, "bin_ms": 4}))]


PAGE = Page(
    Ablation,
    title="LFP bands",
    icon="wave-saw-tool",
    section="Decoding",
    order=50,
    cards=[
        Card("alone", ablation.alone, on_click=_open_bands, height=260),
        Card("left_out", ablation.left_out, on_click=_open_bands, height=240),
    ],
    presets=_presets,
)
