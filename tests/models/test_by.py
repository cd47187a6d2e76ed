"""`--by` and status channels, through the commands."""

import json

import polars as pl
import pytest

ORDERS = {"ann": (0, 1, 2, 0), "bob": (2, 1, 0, 1)}


@pytest.fixture
def _team(ride, command):
    tables = []
    for seed, (who, order) in enumerate(ORDERS.items()):
        table, truth = ride(order, seed)
        tables.append(table.with_columns(who=pl.lit(who), gait=pl.Series(truth).replace_strict(range(3), list("swr"))))
    pl.concat(tables).sort("time (s)", maintain_order=True).write_csv("team.csv")


def printed(command, line):
    status, out, errors = command(f"{line} --by who --json")
    assert status == 0, errors
    return json.loads(out)


@pytest.mark.usefixtures("_team")
def test_every_command_takes_by(command):
    names = ["who ann of team.csv", "who bob of team.csv"]
    for line in ("inspect team.csv", "find team.csv --n-regimes 3 --out o", "apply o/model.regimes team.csv"):
        assert [(each["name"], each["rows"]) for each in printed(command, line)["recordings"]] == [
            (n, 2400) for n in names
        ]
    assert pl.read_csv("o/episodes.csv")["recording"].to_list() == [name for name in names for _ in range(4)]
    assert printed(command, "score team.csv --truth gait --model o/model.regimes")["ari"] > 0.95
    assert len(printed(command, "segment team.csv")["recordings"]) == 2
    assert len(printed(command, "drift team.csv --n-sources 3")["recordings"]) == 2
    assert printed(command, "compare team.csv --method auto")["rows"] == 4800
    events = [
        json.loads(line) for line in command("watch o/model.regimes team.csv --by who --no-follow")[1].splitlines()
    ]
    for who, order in ORDERS.items():
        assert [
            event["regime"] for event in events if event["recording"] == who and event["event"] == "regime"
        ] == list(order)


@pytest.mark.usefixtures("_team")
def test_a_model_with_a_status_labels_new_rows(command):
    found = printed(command, "find team.csv --channels gait,HR --n-regimes 3 --out o")
    assert found["channels"] == ["gait=r", "gait=s", "gait=w", "HR"]
    assert "gait=r high, over 98% of the time" in command("apply o/model.regimes team.csv --by who")[1]
    applied = printed(command, "apply o/model.regimes team.csv")
    assert [regime["episodes"] for regime in applied["regimes"]] == [regime["episodes"] for regime in found["regimes"]]
