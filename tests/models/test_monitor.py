import tracemalloc
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import regimes
from regimes import RegimesError
from regimes.biclusts.segmentation.live_scan import LiveScan
from regimes.density.summaries import Summariser
from regimes.density.views import lagged
from regimes.engine.passes import block_sums, grid_edges
from regimes.live.monitor import RegimeMonitor
from regimes.live.tracking import BlockTracker, LastingTracker


def followed(monitor, values, size, time=None):
    events = []
    for start in range(0, len(values), size):
        rows = values[start : start + size]
        rows = regimes.Recording(rows, monitor.channels) if isinstance(rows, np.ndarray) else rows
        new = monitor.update(rows, time=None if time is None else time[start : start + size])
        assert all(
            start - getattr(event, "certain", event.row) <= monitor.delay for event in new if event.kind != "ended"
        )
        events += new
    return events + monitor.flush()


def labels_from(events, n_rows):
    return np.repeat([event.regime for event in events], np.diff([event.row for event in events], append=n_rows))


def paused(ride):
    table, _ = ride((0, 1, 1, 3, 2), seed=2)
    time = table["time (s)"].to_numpy() + 50 * (np.arange(len(table)) >= 1111)
    return regimes.Recording(table[:, 1:].to_numpy(), table.columns[1:], time=time)


def test_events_are_the_same_for_any_chunks_and_agree_with_predict(model, ride):
    new = paused(ride)
    one, seven, many = (followed(model.monitor(), new.values, size, new.time) for size in (1, 7, 1000))
    assert one == seven == many
    assert [event.kind for event in one] == ["regime", "regime", "regime", "unknown", "regime"]
    assert (one[2].row, one[2].time) == (1111, 161.1)
    assert np.mean(labels_from(one, len(new)) == model.predict(new)) >= 0.95


def test_alarms_are_the_same_for_any_chunks_and_those_of_apply(drift_model, ride):
    new = paused(ride)
    one, seven, many = (followed(drift_model.monitor(), new.values, size, new.time) for size in (1, 7, 1000))
    assert one == seven == many
    assert [(event.row, event.certain) for event in one if event.kind == "drift"] == [
        (a.began, a.certain) for a in drift_model.apply(new).alarms
    ]
    assert one[0].time == new.time[one[0].row]


class Swing:
    """An encoder that looks both ways."""

    history, ahead = 3, 2

    def __call__(self, values, chunk):
        before = lagged(values[:, 0], 3, chunk.gaps)
        after = lagged(values[::-1, 0], 2, len(values) - chunk.gaps)[::-1]
        return np.add.reduceat(np.nan_to_num(after - before)[: chunk.edges[-1]], chunk.edges[:-1])


class LateSign:
    delay = 4

    def __init__(self):
        self.waiting = np.empty(0, dtype=int)

    def push(self, totals):
        settled, self.waiting = np.split(np.append(self.waiting, np.where(totals > 0, 1, -1)), [-self.delay])
        return settled

    def flush(self):
        settled, self.waiting = self.waiting, self.waiting[:0]
        return settled


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_blocks_are_those_of_a_batch_pass(finder, ride, size):
    new = paused(ride)
    edges = grid_edges(new.stretches, 16)
    expected = np.repeat(np.where(block_sums(new, edges, Swing(), 3, 2) > 0, 1, -1), np.diff(edges))
    monitor = RegimeMonitor(finder.finding_.outlines[0], BlockTracker(Swing(), 16, LateSign()), finder.naming_)
    np.testing.assert_array_equal(labels_from(followed(monitor, new.values, size, new.time), len(new)), expected)


def test_rows_come_in_any_form(model, ride):
    table, _ = ride((1, 0), seed=3)
    stamps = pl.Series("at", [datetime(2024, 1, 1) + timedelta(seconds=row / 10) for row in range(len(table))])
    expected = followed(model.monitor(), table[:, 1:].to_numpy(), 500, stamps)
    table = table.select("tilt", "HR", "speed", at=stamps)
    assert followed(model.monitor(), table.to_pandas(), 500) == expected
    monitor, buffer = model.monitor(), np.empty(3)
    events = [event for row in table[:100].iter_rows(named=True) for event in monitor.update(row)]
    for *buffer[:], stamp in table[100:].select("HR", "speed", "tilt", "at").iter_rows():
        events += monitor.update(regimes.Recording(buffer[None], monitor.channels), time=stamp)
    assert events + monitor.update([]) + monitor.flush() == expected


@pytest.mark.parametrize("size", [1, 1000])
def test_a_tables_own_clock_shows_its_pauses(model, ride, size):
    table = (
        ride((1,), seed=3)[0].drop("time (s)").with_columns(time_ms=np.arange(600) * 100 + np.repeat([0, 9000], 300))
    )
    assert [(event.row, event.time) for event in followed(model.monitor(), table, size)] == [(0, 0), (300, 39)]


def test_coarse_stamps_are_no_pauses(model, ride):
    table, _ = ride((1, 0), seed=3)
    events = followed(model.monitor(), table, 7, table["time (s)"].floor())
    assert [event.row for event in events] == [event.row for event in followed(model.monitor(), table, 7)]
    assert [event.row for event in events] == pytest.approx([0, 600], abs=5)


def test_other_channels_and_rates_are_refused(model, ride):
    table, _ = ride((0, 1))
    with pytest.raises(RegimesError, match="no channel 'tilt'"):
        model.monitor().update(table.drop("tilt"))
    with pytest.raises(RegimesError, match="an array has none"):
        model.monitor().update(table.to_numpy())
    with pytest.raises(RegimesError, match="the stream has 5"):
        model.monitor().update(table.gather_every(2))


@pytest.mark.parametrize("which", ["finder", "biclusts", "drift_model"])
def test_memory_stays_flat(which, ride, request):
    values = ride((0, 0, 0, 0, 0))[0][:, 1:].to_numpy()
    monitor, held = request.getfixturevalue(which).monitor(), []
    tracemalloc.start()
    for _ in range(30):
        monitor.update(regimes.Recording(values, monitor.channels), source_rows=np.arange(len(values)))
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[14] < 2 * values.nbytes


def test_arrays_are_taken_as_predict_takes_them(finder, ride):
    values = ride((0, 1, 0, 1))[0][:, 1:].to_numpy()
    padded = np.insert(values, 1, 7.0, axis=1)
    unnamed = regimes.RegimeFinder(2).fit(padded)
    for model, rows, message in (
        (finder, values, "an array has none"),
        (unnamed, values, "3 features, but .* expecting 4"),
        (unnamed, np.c_[padded, values].tolist(), "7 features, but .* expecting 4"),
    ):
        for call in (model.predict, model.monitor().update):
            with pytest.raises(RegimesError, match=message):
                call(rows)
    monitor = unnamed.monitor()
    events = [event for row in padded[:50] for event in monitor.update(row)] + monitor.update(padded[50:])
    assert np.mean(labels_from(events + monitor.flush(), len(padded)) == unnamed.predict(padded)) > 0.98


@pytest.mark.parametrize("size", [1, 7, 1000])
@pytest.mark.parametrize("shortest", [2, 32, 50])
def test_briefer_runs_than_the_shortest_are_unassigned(finder, ride, size, shortest):
    new, outline = paused(ride), finder.finding_.outlines[0]
    plain, lasting = (BlockTracker(Swing(), 16, LateSign()) for _ in range(2))
    events = followed(RegimeMonitor(outline, plain, finder.naming_), new.values, 1000, new.time)
    lengths = np.diff([event.row for event in events], append=len(new))
    expected = np.where(np.repeat(lengths, lengths) >= shortest, labels_from(events, len(new)), -1)
    monitor = RegimeMonitor(outline, LastingTracker(lasting, 16, shortest), finder.naming_)
    np.testing.assert_array_equal(labels_from(followed(monitor, new.values, size, new.time), len(new)), expected)


def test_min_duration_holds_live(ride):
    model = regimes.RegimeFinder(3, "30s").fit(ride()[0])
    new = ride((0, 1, 2), seed=1)[0][:, 1:]
    new = pl.concat([new[:800], new[1200:]])
    assert [event.regime for event in followed(model.monitor(), new, 100)] == [0, -1, 2]
    assert model.predict(new)[[300, 700, 1100]].tolist() == [0, -1, 2]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"scan": "paper"},
        {"min_duration": 250, "threshold": 0.1},
        {"scaling": "minmax"},
        {"combine": "average"},
        {"per_channel": {"x1": {"window": 101, "jump": 33}}},
    ],
    ids=str,
)
def test_the_live_scan_segments_the_latest_rows_as_a_pass_over_them_does(settings):
    first, new = np.array_split(regimes.simulate.planted(6, 3, 40, seed=5).recording.values, 2)
    scanner = regimes.BiclusTS(120, 40, **settings).fit(first).scanner_
    new = new[:8000].copy()
    new[1000:1300, 2], new[5000:5500, 0], new[6000:6400] = np.nan, 1e3, np.nan
    scan = LiveScan(scanner)
    for start, stop in [(0, 1500), (0, 3001), (1320, 5555), (3960, 8000), (5280, 8000)]:
        summariser = Summariser(regimes.Recording(new[start:stop]), scanner.encoder)
        edges = np.r_[0, scanner.segment([summariser])[1][0].boundaries, stop - start]
        live = scan(new[start:stop], start)
        assert live.edges.tolist() == (start + edges).tolist()
        np.testing.assert_allclose(live.means, summariser.over(edges).means, atol=1e-4)


@pytest.mark.parametrize(
    "settings", [{"description": "mean"}, {"description": "polynomial"}, {"overlap": True}], ids=str
)
def test_other_descriptions_and_overlaps_are_labelled_live_as_by_predict(settings):
    first, new = np.array_split(regimes.simulate.planted(6, 3, 40, seed=5).recording.values, 2)
    model = regimes.BiclusTS(120, 40, **settings).fit(first)
    assert np.mean(labels_from(followed(model.monitor(), new, 700), len(new)) == model.predict(new)) >= 0.95


@pytest.mark.parametrize(("window", "jump"), [(100, 33), (101, 34), (125, 42)])
def test_windows_that_are_no_whole_jumps_give_the_labels_of_predict(window, jump):
    first, new = np.array_split(regimes.simulate.planted(6, 3, 40, seed=5).recording.values, 2)
    model = regimes.BiclusTS(window, jump, threshold=0.4, delta=0.03).fit(first)
    events = followed(model.monitor(), new, 1000)
    assert events == followed(model.monitor(), new, 7)
    assert np.mean(labels_from(events, len(new)) == model.predict(new)) >= 0.99
