"""Which trains are one unit's, and times that bring their own unit."""

import neo
import numpy as np
import pandas as pd
import pynapple as nap
import pytest
import quantities as pq

from spikelens import InputError, from_neo, from_pynapple


def train(spikes, **about):
    return neo.SpikeTrain(np.linspace(0, 999, spikes), 1000, "ms", **about)


def block_of(busy, quiet):
    """Every other segment lists the two units the other way round."""
    block = neo.Block()
    for index, pair in enumerate(zip(busy, quiet, strict=True)):
        block.segments.append(neo.Segment())
        block.segments[-1].spiketrains.extend(pair[:: -1 if index % 2 else 1])
    return block


@pytest.mark.parametrize("known_by", ["group", "name", "unit_id", "electrode"])
def test_trains_are_matched_by_what_names_them(known_by):
    def trains(spikes):
        return [
            train(spikes, trial=trial, **({} if known_by == "group" else {known_by: str(spikes)}))
            for trial in range(4)
        ]

    busy, quiet = trains(100), trains(5)
    block = block_of(busy, quiet)
    if known_by == "group":
        area = neo.Group(busy + quiet, name="V1")
        area.add(neo.Group(busy, name="busy", layer=4), neo.Group(quiet, name="quiet", layer=5))
        block.groups.append(area)
    session = from_neo({"onset": [0] * 4}, block)
    assert np.diff(session.activity.offsets).tolist() == [400, 20]
    if known_by == "group":
        assert session.units[["unit", "layer"]].to_numpy().tolist() == [["busy", 4], ["quiet", 5]]


def test_segments_with_other_units_are_refused():
    block = block_of([train(3, unit_id=1)] * 2, [train(3, unit_id=2), train(3, unit_id=3)])
    with pytest.raises(InputError, match="differ in their units"):
        from_neo({"onset": [0, 0]}, block)


@pytest.mark.parametrize(
    ("trials", "reading"),
    [
        ({"onset": [200, 600] * pq.ms}, {}),
        ({"onset": [200 * pq.ms, 0.6 * pq.s]}, {}),
        (pd.DataFrame({"onset": pd.Series([200 * pq.ms, 600 * pq.ms], dtype=object)}), {}),
        (neo.Event([200, 600] * pq.ms, labels=["a", "b"]), {}),
        (neo.Epoch([200, 600] * pq.ms, [0.1, 0.1] * pq.s), {}),
        ({"onset": [200, 600]}, {"trial_times": "ms"}),
        ({"onset": [200, 600] * pq.ms}, {"trial_times": "ms", "spike_times": "ms"}),
    ],
)
@pytest.mark.parametrize("is_block", [False, True])
def test_quantities_keep_their_units(trials, reading, is_block):
    trains = block_of([train(100)] * 2, [train(100)] * 2) if is_block else [train(100)]
    session = from_neo(trials, trains, reading=reading)
    assert session.trials["onset"].tolist() == pytest.approx([0.2, 0.6])
    assert session.activity.train(0)[99] / 1e9 == pytest.approx(0.999)
    assert (session.observed.stops - session.observed.starts)[0] == 1e9


@pytest.mark.parametrize("reading", [{}, {"trial_times": "ms", "spike_times": "ms"}])
@pytest.mark.parametrize(
    ("trials", "labels"),
    [
        (nap.TsdFrame(np.array([1.0, 2]), np.eye(2), columns=["side", "cue"]), ["side", "cue"]),
        (nap.Tsd(np.array([1.0, 2]), np.array([3, 4])), ["label"]),
        (nap.Ts(np.array([1.0, 2])), []),
        (nap.IntervalSet([1, 2], [1.5, 2.5]), []),
    ],
)
def test_pynapples_time_series_can_be_the_trials(trials, labels, reading):
    group = nap.TsGroup({0: nap.Ts(np.array([1.1, 2.1]))}, nap.IntervalSet(0, 3))
    session = from_pynapple(trials, group, reading=reading)
    assert session.trials["onset"].tolist() == [1, 2] and session.labels == labels
    assert (session.activity.ticks / 1e9).tolist() == [1.1, 2.1] and session.observed.stops[0] == 3e9
