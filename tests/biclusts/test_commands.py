import json

import polars as pl
import pytest

import regimes
from regimes.cli.main import run

FIND = ["--method", "biclusts", "--window", "120", "--jump", "20", "--threshold", "0.3", "--delta", "0.02"]


@pytest.fixture
def export(tmp_path):
    values = regimes.simulate.planted(3, 3, 15, regime_channels=(3, 3), seed=2).recording.values
    table = pl.DataFrame(values, schema=["HR", "=cmd()", "BR\x1b[2J"]).with_columns(spare=0)
    table.write_csv(tmp_path / "ride.csv")
    return str(tmp_path / "ride.csv")


def test_find_prints_and_writes_the_same_regimes(export, tmp_path, capsys):
    assert run(["find", export, *FIND, "--out", str(tmp_path / "out")]) == 0
    text = capsys.readouterr()
    assert "% of the time" in text.out
    assert "\x1b" not in text.out
    assert "spare" in text.err
    assert run(["find", export, *FIND, "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    episodes = pl.read_csv(tmp_path / "out" / "episodes.csv")
    assert len(document["regimes"]) >= 2
    for regime in document["regimes"]:
        assert episodes.filter(regime=regime["id"]).select("start", "stop").to_numpy().tolist() == regime["episodes"]
    assert "'=cmd()" in pl.read_csv(tmp_path / "out" / "channels.csv")["channel"]


def test_saved_boundaries_give_the_same_regimes(export, tmp_path, capsys):
    assert run(["segment", export, *FIND[2:8], "--per-channel", "HR:sigma=0.5", "--out", str(tmp_path)]) == 0
    capsys.readouterr()
    documents = []
    for options in (FIND, [*FIND, "--boundaries", str(tmp_path / "segments.csv")]):
        assert run(["find", export, *options, "--json"]) == 0
        documents.append(json.loads(capsys.readouterr().out))
    assert documents[0]["boundaries"] == documents[1]["boundaries"]
    assert [r["episodes"] for r in documents[0]["regimes"]] == [r["episodes"] for r in documents[1]["regimes"]]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", [], "empty"),
        ("name\nann\nbob\n", [], "numbers"),
        (None, ["--window", "99999"], "shorter window"),
        (None, ["--window", "20", "--jump", "30"], "Lower jump"),
        (None, ["--n-regimes", "3"], "--n-regimes does not apply"),
        (None, ["--per-channel", "HR"], "HR:window=120"),
        (None, ["--delta", "x"], "--delta"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(export, tmp_path, capsys, content, options, cause):
    if content is not None:
        (tmp_path / "ride.csv").write_text(content)
    assert run(["find", export, "--method", "biclusts", *options, "--out", str(tmp_path / "out")]) == 2
    text = capsys.readouterr()
    (line,) = [line for line in text.err.splitlines() if not line.startswith("note:")]
    assert cause in line
    assert text.out == ""
    assert not (tmp_path / "out").exists()
