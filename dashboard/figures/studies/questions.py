"""Ready-made sweeps and comparisons, among them the figures of Houck (2012), for data that can serve them."""

from typing import Any

from ....analysis.core.context import Context
from ....analysis.core.sessions import key_text, varying_keys
from ....analysis.features.behaviour import response_column
from ....analysis.features.defaults import resolution_ms
from ...plotting.panel import Link

Questions = list[tuple[str, Link]]
_TONES = {"start_ms": 0, "stop_ms": 50, "bin_ms": 10}
_SPEECH = {"start_ms": 0, "stop_ms": 128, "bin_ms": 4}
_LFP_WINDOWS = {"vary": "length_ms", "values": [64, 128, 256, 512], "second": "features"}
_REFERENCE_WORDS = {"label": "word", "where": {"stimulus": ["reference"]}}


def _of(context: Context, *tasks: str, behaving: bool = False) -> dict[str, Any] | None:
    """Fields that keep the sessions of these tasks, scored as the paper does; None if the study has none."""
    sources = [source for source in context.study.sources if key_text(source, "task") in tasks]
    if not sources:
        return None
    sessions = {"task": sorted({key_text(source, "task") for source in sources})}
    if behaving and "behaving" in (key_text(source, "context") for source in sources):
        sessions["context"] = ["behaving"]
    window = _SPEECH if tasks == ("speech",) else _TONES
    return {"sessions": sessions, **window, "metric": "peirce", "label": None, "classes": None, "where": None}


def _figures(*figures: tuple[str, dict[str, Any] | None, dict[str, Any]]) -> Questions:
    return [(f"Houck {title}", Link({**base, **own})) for title, base, own in figures if base is not None]


def sweeps(request: Any, context: Context) -> Questions:
    session, simple = context.session, _of(context, "tones", "noise")
    speech = _of(context, "speech", behaving=True) if session.lfp else None
    general = {"Window length": "length_ms", "Classifier": "classifier"}
    if session.activity is not None:
        general |= {"Bin size": "bin_ms", "Number of units": "unit_count"}
    if session.activity is None or resolution_ms(session):
        simple = None
    classifiers = {"second": "classifier", "second_values": ["prototype", "svm"], "balance": "subsample"}
    return [(title, Link({"vary": name, "second": None})) for title, name in general.items()] + _figures(
        (
            "4.2: window length",
            simple,
            {"vary": "length_ms", "values": [-50, 10, 20, 30, 50, 100, 150, 200], **classifiers},
        ),
        ("4.3: bin size", simple, {"vary": "bin_ms", "values": [1, 2, 5, 10, 25, 50], **classifiers}),
        (
            "4.7: channel count",
            simple,
            {"vary": "unit_count", "values": [1, 2, 3, 5, 7, 10], "classifier": "prototype"},
        ),
        ("4.9: LFP and spikes", speech, {"vary": "features", "values": ["bands", "fourier", "spikes"]}),
        ("4.13: LFP window", speech, {**_LFP_WINDOWS, "second_values": ["spikes", "bands"], "bin_ms": 16}),
        (
            "4.14: reference words",
            speech,
            {
                **_LFP_WINDOWS,
                "second_values": ["spikes", "bands", "fourier"],
                **_REFERENCE_WORDS,
                "bin_ms": 16,
            },
        ),
    )


def comparisons(request: Any, context: Context) -> Questions:
    session = context.session
    classifiers = {"vary": "classifier", "values": ["prototype", "svm"]}
    features = {"vary": "features", "values": ["spikes", "bands"]}
    offered: dict[str, dict[str, Any]] = {"SVM against prototype": classifiers}
    if response_column(session):
        offered["Perceived against true class"] = {"vary": "label", "label": None}
    if session.lfp and session.activity:
        offered["LFP against spikes"] = features
    if varying_keys(context.study.sources, ["context"]) or session.role("context"):
        offered["Behaving against passive"] = {"vary": "context"}
    speech = _of(context, "speech", behaving=True) if session.lfp else None
    return [(title, Link(fields)) for title, fields in offered.items()] + _figures(
        (
            "4.1: SVM and PSTH",
            _of(context, "tones", "noise", behaving=True),
            {**classifiers, "balance": "subsample"},
        ),
        ("4.6: perceived class", _of(context, "tones", behaving=True), {"vary": "label"}),
        ("4.10: LFP and spikes", speech, features),
    )


def contexts(request: Any, context: Context) -> Questions:
    simple = _of(context, "tones", "noise")
    return _figures(
        ("4.4: quick", simple, {}), ("4.4: full protocol", simple, {"preset": "houck", "classifier": "svm"})
    )
