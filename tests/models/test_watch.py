import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import regimes
from regimes import RegimesError
from regimes.recording.live import following
from regimes.recording.live.following import Mark, arriving
from regimes.recording.live.rows import live_rows
from regimes.recording.options import Options

VALUES = np.random.default_rng(0).normal(size=(60, 2)).round(3)
LINES = [
    f"23:59:{row + 20:02},{a},{b}" if row < 40 else f"00:00:{row - 40:02},{a},{b}" for row, (a, b) in enumerate(VALUES)
]


def parsed(pieces, channels=("b", "a"), **options):
    notes = []
    rows = list(live_rows(pieces, Options(channels=channels, **options), notes.append))
    return *(
        np.concatenate([getattr(each, name) for each in rows]) for name in ("values", "time", "source_rows")
    ), notes


def cut(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


@pytest.mark.parametrize("size", [13, 100_000])
@pytest.mark.parametrize(
    "data",
    [
        "\n".join(["time,a,b", *LINES]).encode(),
        "\r".join(["time,a,b", *LINES, ""]).encode("utf-8-sig"),
        "\r\n".join(["Logger 7", "", "time,a,b", *LINES, ""]).replace(",", ";").replace(".", ",").encode("utf-16"),
    ],
    ids=["plain", "returns", "spreadsheet"],
)
def test_pieces_cut_anywhere_give_the_rows_of_the_whole_file(data, size):
    values, time, source_rows, notes = parsed(cut(data, size))
    np.testing.assert_array_equal(values, VALUES[:, ::-1])
    np.testing.assert_array_equal(time, regimes.read(data).time)
    np.testing.assert_array_equal(source_rows, np.arange(60))
    assert not notes


@pytest.mark.parametrize("size", [13, 100_000])
def test_bad_lines_are_reported_and_lose_no_other(size):
    bad = ["23:59:50,ERR,1", "# restart", "23:59:51,1,2,3", "oops,4,5"]
    data = "\n".join(["time,a,b", *LINES[:30], *bad, *LINES[32:], "00:00:20,1."]).encode()
    values, time, _, notes = parsed(cut(data, size))
    np.testing.assert_array_equal(values[30:33], [[1, np.nan], [np.nan, np.nan], [5, 4]])
    np.testing.assert_array_equal(values[33:], VALUES[32:, ::-1])
    assert (np.diff(time) >= 0).all()
    for expected in ("'ERR'", "Line 33 holds no data", "Line 34 has too many fields", "Line 64 is cut short"):
        assert any(expected in note for note in notes)


def test_a_new_file_may_reorder_its_columns_or_have_no_names():
    swapped = ["time,b,a", *(",".join(line.split(",")[i] for i in (0, 2, 1)) for line in LINES)]
    plain = ["time,a,b", *LINES]
    first, second, third = ("\n".join([*lines, ""]).encode() for lines in (swapped, plain, LINES))
    values, *_ = parsed([first, b"00:00:20,1,2", Mark.NEW_FILE, second, Mark.NEW_FILE, third])
    np.testing.assert_array_equal(values, np.tile(VALUES[:, ::-1], (3, 1)))
    with pytest.raises(RegimesError, match="no column 'b'"):
        parsed([first, Mark.NEW_FILE, second.replace(b",b", b",c")])


def test_following_survives_rotation_and_rewriting(tmp_path, monkeypatch):
    log, old = tmp_path / "log.csv", tmp_path / "log.1"
    log.write_bytes(b"one")
    meanwhile = [
        lambda: log.rename(old),
        log.touch,
        lambda: old.write_bytes(b"onetwo"),
        lambda: log.write_bytes(b"new"),
    ]
    monkeypatch.setattr(following.time, "sleep", lambda _: meanwhile.pop(0)())
    pieces = arriving(str(log))
    assert [next(pieces) for _ in range(4)] == [b"one", b"two", Mark.NEW_FILE, b"new"]
    log.write_bytes(b"emptied, and longer")
    assert [next(pieces) for _ in range(2)] == [Mark.NEW_FILE, b"emptied, and longer"]
    pieces.close()


def test_watch_prints_the_episodes_of_apply(model, drift_model, ride, command):
    model.rename({1: "run"}).save("m.regimes")
    drift_model.save("d.regimes")
    ride((0, 1, 3), seed=1)[0].write_csv("a.csv")
    events = [json.loads(line) for line in command("watch m.regimes a.csv --no-follow")[1].splitlines()]
    rows = [event["row"] for event in events]
    assert rows == pytest.approx([0, 600, 1200], abs=15)
    kinds = [("regime", 0, None), ("regime", 1, "run"), ("unknown", -1, None)]
    assert events == [
        {"event": kind, "row": row, "time": row / 10, "source_row": row, "regime": regime, "name": name}
        for row, (kind, regime, name) in zip(rows, kinds, strict=True)
    ]
    assert json.loads(command("watch d.regimes a.csv --no-follow")[1].splitlines()[0])["event"] == "drift"
    assert "the stream has 50" in command("watch m.regimes a.csv --rate 50")[2]
    ride()[0].write_parquet("a.parquet")
    assert "regimes apply" in command("watch m.regimes a.parquet")[2]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("ending", "status"), [("interrupt", 130), ("closed pipe", 0)])
def test_events_come_at_once_and_the_end_is_quiet(model, ride, tmp_path, ending, status):
    model.save(tmp_path / "m.regimes")
    lines = ride((0, 0, 0, 0, 1, 2))[0].write_csv().encode().splitlines(keepends=True)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # A suite that runs in the background would hand its deafness to Ctrl-C down to the child.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    child = subprocess.Popen([sys.executable, "-m", "regimes", "watch", Path(tmp_path, "m.regimes")], **pipes)
    signal.signal(signal.SIGINT, handler)
    with child:
        child.stdin.write(b"".join(lines[:2400]))
        child.stdin.flush()
        assert json.loads(child.stdout.readline())["regime"] == 0
        if ending == "interrupt":
            child.send_signal(signal.SIGINT)
        else:
            child.stdout.close()
            child.stdin.write(b"".join(lines[2400:]))
            child.stdin.close()
        assert child.wait(60) == status
        assert len([line for line in child.stderr if b"Compiling" not in line]) == 1


@pytest.mark.parametrize("size", [4096, 10**7])
@pytest.mark.parametrize("half", [b"", b"01,0.5\n"])
def test_a_copy_and_truncate_rotation_leaves_a_hole_of_nul_bytes(size, half):
    first, second = ("\n".join([*lines, ""]).encode() for lines in (["time,a,b", *LINES[:30]], LINES[30:]))
    values, time, _, notes = parsed([first, Mark.NEW_FILE, *cut(bytes(3_000_000) + half + second, size)])
    np.testing.assert_array_equal(values, VALUES[:, ::-1])
    np.testing.assert_array_equal(np.diff(time), 1)
    assert len(notes) == 1 + bool(half)


def records():
    return [{"at": f"2024-03-21T10:00:{row:02}Z", "a": a, "b": b} for row, (a, b) in enumerate(VALUES.tolist())]


@pytest.mark.parametrize("size", [13, 100_000])
def test_json_lines(size):
    rows = records()
    rows[30], rows[31]["a"], rows[32]["a"] = {"at": rows[30]["at"], "a": 2, "new": "x"}, None, "ERR"
    lines = [*map(json.dumps, rows[:40]), '{"at": "2024-', *map(json.dumps, rows[40:])]
    data = "\n".join(lines).encode()
    values, time, source_rows, notes = parsed(cut(data, size))
    whole = regimes.read(data, channels=["b", "a"])
    np.testing.assert_array_equal(values, whole.values)
    np.testing.assert_array_equal(values[30], [np.nan, 2])
    np.testing.assert_array_equal(time, whole.time)
    np.testing.assert_array_equal(source_rows, whole.source_rows)
    assert notes == ["Line 41 is no JSON record, and is left out."]


@pytest.mark.parametrize("size", [29, 100_000])
@pytest.mark.parametrize("series", [None, "sensor"])
def test_a_long_table(size, series):
    names = ("c", "d", "e", "a", "b")
    lines = [
        f"{row + (at / 10 if series else 0)},{name},{VALUES[row, at % 2] + at}"
        for row in range(60)
        for at, name in enumerate(names)
        if (name != "b" or row > 9) and (row * 5 + at) % 17
    ]
    data = "\n".join(["time (s),sensor,value", *lines]).encode()
    values, time, source_rows, _ = parsed(cut(data, size), series=series)
    whole = regimes.read(data, channels=["b", "a"], series=series)
    np.testing.assert_array_equal(values, whole.values)
    np.testing.assert_array_equal(time, whole.time)
    np.testing.assert_array_equal(source_rows, whole.source_rows)


def test_a_status_that_is_empty_at_first():
    lines = [f"{a},{'RUN' * (row > 30)}" for row, a in enumerate(VALUES[:, 0])]
    rows = list(live_rows(cut("\n".join(["a,state", *lines]).encode(), 13), Options(channels=["state=RUN"]), print))
    np.testing.assert_array_equal(np.concatenate([each.values for each in rows])[:, 0], [np.nan] * 31 + [1] * 29)


def test_a_stated_start_and_a_status():
    lines = [f"{a},{'RUN' if b > 0 else 'STOP'}" for a, b in VALUES]
    data = "\n".join(["Sample rate: 3 Hz", "Start: 2024-03-21 10:00", "a,state", *lines]).encode()
    values, time, *_ = parsed(cut(data, 13), channels=["state=RUN", "a"])
    np.testing.assert_array_equal(values[:, 0], VALUES[:, 1] > 0)
    np.testing.assert_array_equal(time, regimes.read(data).time)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_ends_with_a_message(biclusts, ride, command, monkeypatch):
    biclusts.save("m.regimes")
    ride()[0].write_csv("a.csv")
    with Path("/dev/full").open("w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        status, _, errors = command("watch m.regimes a.csv --no-follow")
    assert status == 2
    assert "The watch cannot go on: No space left on device." in errors
