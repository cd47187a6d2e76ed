"""What users give as labels, as spans of rows."""

import json
from datetime import date, datetime, time, timedelta

import edfio
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from streaming import cut_small

import regimes
from regimes import RegimesError
from regimes.cli.main import run
from regimes.recording.labels import LabelledSpans, column_named, labelled_spans

NOISE = np.random.default_rng(0).normal(size=1200)
START = datetime(2024, 3, 4, 23, 59)
STAMPS = [START + timedelta(seconds=row / 10) for row in range(1200)]
DATED = regimes.read({"time": STAMPS, "a": NOISE})
EXPECTED = [(100, 300, "walk"), (700, 900, "run")]


def spans(given, recording=DATED):
    (found,) = labelled_spans(given, [recording])
    return list(zip(found.starts.tolist(), found.stops.tolist(), found.names, strict=True))


def saved(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "labels.csv").write_text(text, encoding)
    return path


def edf(annotations, signal=None, start=START):
    signals = [] if signal is None else [edfio.EdfSignal(signal, 10, label="EEG")]
    when = {"recording": edfio.Recording(startdate=start.date()), "starttime": start.time()} if start else {}
    return edfio.Edf(signals, annotations=[edfio.EdfAnnotation(*each) for each in annotations], **when).to_bytes()


@pytest.mark.parametrize(
    "text",
    [
        "start,stop,name\n700,900,run\n100,300,walk\n",
        "\ufeffStart ; End ; Activity\r\n100;300; walk\r\n\r\n700;900;run\r\n;;\r\n",
        "start (s);stop (s);name\n10;30,0;walk\n70;90;run",
        "start,stop,name\n10.0,30.0,walk\n70.0,90.0,run",
        "start (row),stop (row),name\n100.0,300.0,walk\n700.0,900.0,run",
        "start_ms,end_ms,label\n10000,30000,walk\n70000,90000,run",
        "start,stop,name\n10s,30s,walk\n1min10s,1.5min,run",
        "start,duration,name\n100,20s,walk\n700,20s,run",
        "start,stop,name\n23:59:10,23:59:30,walk\n00:00:10,00:00:30,run",
        "start,stop,name\n00:10,00:30,walk\n01:10,01:30,run",
        "start,stop,name\n2024-03-04 23:59:10,2024-03-04 23:59:30,walk\n2024-03-05 00:00:10,2024-03-05 00:00:30,run",
        "from,to,name\n3/4/2024 23:59:10,3/4/2024 23:59:30,walk\n3/5/2024 00:00:10,3/5/2024 00:00:30,run",
        "start_time,stop_time,name\n1709596750,1709596770,walk\n1709596810,1709596830,run",
        "onset\tduration\ttrial_type\tvalue\n10\t20\twalk\t1\n50\tn/a\tbeep\t3\n60\t5\tn/a\t4\n70\t20\trun\t2\n",
        "10.000000\t30.000000\twalk\n70.000000\t90.000000\trun\n",
        "start,name\n0,\n100,walk\n300,-1\n700,run\n900,",
        "start,stop,name\n100,250,walk\n200,300,walk\n700,800,run\n800,900,run",
    ],
)
def test_tables_as_people_type_them(text, tmp_path):
    assert spans(saved(tmp_path, text)) == EXPECTED


def test_tables_in_other_forms(tmp_path):
    table = pl.DataFrame(
        {"start": [STAMPS[100], STAMPS[700]], "stop": [STAMPS[300], STAMPS[900]], "name": ["1", "REM"]}
    )
    table.write_excel(tmp_path / "a.xlsx")
    table.write_parquet(tmp_path / "a.parquet")
    for source in (table, table.to_pandas(), tmp_path / "a.xlsx", str(tmp_path / "a.parquet")):
        assert spans(source) == [(100, 300, "1"), (700, 900, "REM")]
    pl.DataFrame(EXPECTED, ["start", "stop", "name"], orient="row").write_excel(tmp_path / "a.xlsx")
    assert spans(tmp_path / "a.xlsx") == EXPECTED
    assert spans(saved(tmp_path, "start;stop;name\n1;5;Übung für Füße", "cp1252")) == [(1, 5, "Übung für Füße")]


def test_stamps_meet_in_the_recordings_zone():
    zoned = regimes.read({"time": STAMPS, "a": NOISE}, timezone="Europe/Berlin")
    for start, stop in (
        ("2024-03-04 23:59:10", "2024-03-04 23:59:30"),
        ("2024-03-04T22:59:10Z", "2024-03-04T22:59:30Z"),
    ):
        assert spans({"start": [start], "stop": [stop], "name": ["walk"]}, zoned) == EXPECTED[:1]


def test_times_across_a_gap_and_on_a_clock_that_does_not_start_at_zero():
    recording = regimes.Recording(NOISE[:200], time=np.r_[1000:1100, 2000:2100])
    assert spans({"start_time": [1090], "stop_time": [2010], "name": ["a"]}, recording) == [(90, 110, "a")]
    assert spans({"onset": [90], "duration": [920], "name": ["a"]}, recording) == [(90, 110, "a")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("start,stop,name\n0,50,a\n60,70,a\n40,55,b", "rows 40 to 50 are labelled both 'a' and 'b', in lines 2 and 4"),
        ("start,stop,name\n0,50,a\n1100,1201,b", "Line 3, 'b' from rows 1,100 to 1,201, lies outside .* 0 to 1,200"),
        ("onset,duration,name\n120,5,b", "Line 2, 'b' from 120 s to 125 s, lies outside .* 0 s to 120 s"),
        ("start,stop,name\n2023-01-01 10:00,2023-01-01 11:00,b", "outside the recording's 2024-03-04 23:59:00 to"),
        ("start,stop,name\n50,10,a", "Line 2.* stops before it starts"),
        ("start,stop,name\n50,,a", "Line 2 has no stop"),
        ("start,stop,name\n5,20s,a", "both be rows, or both be times"),
        ("start,stop,name\n5,soon,a", "'soon'"),
        ("start,stop,name\n0,5,a,b", "Line 2 has 4 fields"),
        ("a,b,c\n1,2,3", "has the columns start, stop and name, not a, b, c"),
        ("start,stop,name\n", "No row has a label"),
        ("", "empty"),
    ],
)
def test_a_bad_table_gets_one_line(text, cause, tmp_path):
    with pytest.raises(RegimesError, match=cause) as caught:
        spans(saved(tmp_path, text))
    assert "\n" not in str(caught.value)


def test_times_need_a_clock_that_runs_on():
    table = {"start_time": [1.5], "stop_time": [3], "name": ["a"]}
    with pytest.raises(RegimesError, match=r"no clock.*--rate"):
        spans(table, regimes.Recording(NOISE))
    with pytest.raises(RegimesError, match="set back at row 500"):
        spans(table, regimes.read({"time (s)": np.arange(1200) % 500 / 10, "a": NOISE}))


@pytest.fixture(scope="module")
def episodes(tmp_path_factory):
    """A recording of two levels, and the episodes.csv that the command writes for it."""
    folder = tmp_path_factory.mktemp("found")
    pl.DataFrame({"time": STAMPS, "a": NOISE + 9 * (np.arange(1200) // 300 % 2)}).write_csv(folder / "a.csv")
    model = regimes.RegimeFinder().fit(recording := regimes.read(folder / "a.csv")).rename({0: "=rest"})
    model.save(folder / "a.regimes")
    assert run(["apply", str(folder / "a.regimes"), str(folder / "a.csv"), "--out", str(folder / "out")]) == 0
    return recording, pl.read_csv(folder / "out" / "episodes.csv", infer_schema=False)


def test_an_edited_episodes_file(episodes, tmp_path):
    recording, table = episodes

    def edited(**cells):
        changed = table.clone()
        for name, values in cells.items():
            changed = changed.with_columns(pl.Series(name, [*values, *table[name][len(values) :]], pl.String))
        return spans(saved(tmp_path, changed.write_csv()), recording)

    as_found = [(0, 300, "=rest"), (300, 600, "regime 1"), (600, 900, "=rest"), (900, 1200, "regime 1")]
    moved = [(0, 250, "=rest"), *as_found[1:]]
    assert edited() == as_found
    assert edited(name=["sit", "jog"])[:2] == [(0, 300, "sit"), (300, 600, "jog")]
    assert edited(stop=["250"]) == moved
    assert edited(stop_time=["2024-03-04 23:59:25"]) == moved
    assert edited(stop=[None], stop_time=["2024-03-04 23:59:25"]) == moved
    # As a spreadsheet saves them: without seconds, or without the date and hour.
    for spelling in ("%m/%d/%Y %H:%M", "%M:%S.0"):
        saved_times = {
            name: table[name].str.to_datetime().dt.strftime(spelling) for name in ("start_time", "stop_time")
        }
        assert edited(**saved_times) == as_found


def test_several_recordings():
    recordings = [regimes.Recording(NOISE, name=name) for name in ("ann.csv", "bob.csv", "cat.csv")]
    table = {"recording": ["cat", "ann.csv"], "start": [1, 2], "stop": [5, 6], "name": ["a", "b"]}
    assert [found.names for found in labelled_spans(table, recordings)] == [("b",), (), ("a",)]
    assert spans(table, recordings[0]) == [(2, 6, "b")]
    with pytest.raises(RegimesError, match="'dan', which is not among"):
        labelled_spans({**table, "recording": ["ann", "dan"]}, recordings)
    del table["recording"]
    with pytest.raises(RegimesError, match="needs a column 'recording'"):
        labelled_spans(table, recordings)


def test_a_column_or_a_label_for_each_row():
    cells = [1.0, 1.0, -1, np.nan, 2, 2, 1, 1]
    recording = regimes.read({"a": NOISE[:8], "stage": cells}, exclude="stage")
    for source in ("stage", cells, np.array(cells), pd.Series(cells)):
        assert spans(source, recording) == [(0, 2, "1"), (4, 6, "2"), (6, 8, "1")]
    assert [column_named(each) for each in ("stage", "annotations:T*", "absent.csv")] == ["stage", None, None]
    with pytest.raises(RegimesError, match="Did you mean 'stage'"):
        spans("stgae", recording)
    with pytest.raises(RegimesError, match="no annotations"):
        spans("annotations", recording)


STAGES = [(10, 20, "walk"), (40, None, "beep"), (70, 20, "run"), (75, 5, "BAD_blink")]


@pytest.mark.parametrize("start", [START, None])
def test_own_annotations_in_memory_streamed_and_after_a_cut(start, tmp_path, monkeypatch):
    (path := tmp_path / "a.edf").write_bytes(edf(STAGES, NOISE, start))
    recording = regimes.read(path)
    cut_small(monkeypatch, 300)
    streamed = regimes.read(path, stream=True)
    assert streamed.annotations.equals(recording.annotations)
    assert recording.annotations["name"].to_list() == ["walk", "beep", "run", "BAD_blink"]
    assert spans("annotations", recording) == spans("annotations", streamed) == EXPECTED
    assert spans("annotations", recording.take(np.arange(200, 800))) == [(0, 100, "walk"), (500, 600, "run")]
    assert "'beep'" in labelled_spans("annotations", [recording])[0].notes[0]


def test_a_hypnogram_lines_up_by_its_date(tmp_path):
    stages = [
        (0, 40, "Sleep stage W"),
        (40, 30, "Sleep stage ?"),
        (70, 99, "Sleep stage 2"),
        (169, 30, "Sleep stage 3"),
    ]
    (path := tmp_path / "hypnogram.edf").write_bytes(edf(stages, start=START - timedelta(seconds=30)))
    assert spans(path) == [(0, 100, "Sleep stage W"), (400, 1200, "Sleep stage 2")]
    assert spans(path, regimes.Recording(NOISE, rate=10)) == [(0, 400, "Sleep stage W"), (700, 1200, "Sleep stage 2")]
    path.write_bytes(edf(stages, start=datetime.combine(date(2020, 1, 1), time())))
    with pytest.raises(RegimesError, match=r"hypnogram\.edf: The annotations run from 2020.*outside"):
        spans(path)


def test_annotations_that_overlap_are_chosen_by_name():
    recording = regimes.read(edf([(0, 60, "Stage W"), (20, 5, "Arousal"), (60, 60, "Stage 1")], NOISE))
    with pytest.raises(RegimesError, match=r"both 'Stage W' and 'Arousal'.*'annotations:Stage\*'"):
        spans("annotations", recording)
    assert spans("annotations:stage*", recording) == [(0, 600, "Stage W"), (600, 1200, "Stage 1")]


def test_among_several_recordings_only_some_need_annotations():
    found = labelled_spans("annotations", [DATED, regimes.read(edf(STAGES, NOISE))])
    assert [(each.names, each.per_row().count()) for each in found] == [((), 0), (("walk", "run"), 400)]


def test_inspect_lists_the_annotations(tmp_path, capsys):
    (tmp_path / "a.edf").write_bytes(edf([*STAGES, (90, 5, "walk")], NOISE))
    assert run(["inspect", str(tmp_path / "a.edf")]) == 0
    assert "'walk' (2), 'beep' (1)" in capsys.readouterr().out


def test_markers_last_until_the_next():
    recording = regimes.read(edf([(10, None, "eyes open"), (70, None, "eyes closed")], NOISE))
    assert spans("annotations", recording) == [(100, 700, "eyes open"), (700, 1200, "eyes closed")]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 8), st.sampled_from("ab")), max_size=6))
def test_spans_against_painting_each_row(marks):
    painted = [{name for start, length, name in marks if start <= row < start + length} for row in range(40)]
    starts, lengths = (np.array([mark[at] for mark in marks], dtype=np.int64) for at in (0, 1))
    arguments = starts, starts + lengths, pl.Series([mark[2] for mark in marks], dtype=pl.String), 40
    if any(len(names) > 1 for names in painted):
        with pytest.raises(RegimesError, match="labelled both"):
            LabelledSpans.of(*arguments)
    else:
        assert LabelledSpans.of(*arguments).per_row().to_list() == [min(names, default=None) for names in painted]


CELLS = ["", "0", "7", "-3", "1.5", "1,5", "1e308", "5s", "00:10", "23:59:30", "2024-03-04 23:59:10", "1709596750", "a"]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([("start", "stop"), ("onset", "duration"), ("start", "duration"), ("start_time", "x")]),
    st.lists(st.tuples(st.sampled_from(CELLS), st.sampled_from(CELLS)), min_size=1, max_size=3),
    st.sampled_from([DATED, regimes.Recording(NOISE, rate=10), regimes.Recording(NOISE)]),
)
def test_any_cells_give_spans_within_the_recording_or_our_error(names, rows, recording):
    table = dict(zip(names, zip(*rows, strict=True), strict=True)) | {"name": ["a"] * len(rows)}
    try:
        found = spans(table, recording)
    except RegimesError:
        return
    assert all(0 <= start < stop <= 1200 for start, stop, _ in found)


def test_score_takes_each_kind_of_truth(tmp_path, capsys):
    stages = [(30 * at, 30, "ab"[at % 2]) for at in range(4)]
    (tmp_path / "a.edf").write_bytes(edf(stages, NOISE + 9 * (np.arange(1200) // 300 % 2)))
    (tmp_path / "hypnogram.edf").write_bytes(edf(stages[:3]))
    table = saved(tmp_path, "start,stop,name\n0,300,a\n300,600,b")
    for truth, n_scored in (("annotations", 1200), (tmp_path / "hypnogram.edf", 900), (table, 600)):
        assert run(["score", str(tmp_path / "a.edf"), "--truth", str(truth), "--json"]) == 0
        scores = json.loads(capsys.readouterr().out)
        assert (scores["n_scored"], scores["ari"]) == (n_scored, pytest.approx(1, abs=0.02))
