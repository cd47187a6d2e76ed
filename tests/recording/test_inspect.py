import io
import json
import re

import pytest

from regimes.cli.main import run

SECONDS = [0, 1, 2, 3, 4, 5, 6, 50, 51, 52]
TEXT = "t (s),speed [m/s],flat,\x1b[2Jwho\n" + "".join(
    f"{second},{-9999 if second == 2 else second % 5},1,x\n" for second in SECONDS
)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "ride.csv").write_text(TEXT)
    return str(tmp_path / "ride.csv")


def test_shows_what_was_read(file, capsys):
    assert run(["inspect", file, "--na-values", "-9999,65535"]) == 0
    shown = capsys.readouterr().out
    for line in (
        r"ride.csv: 10 rows, 1 channel",
        r"rate  1 Hz",
        r"before row 7: 6 s to 50 s",
        r"speed \[m/s\] +m/s +0 +4 +10.0% +channel",
        r"flat .* set aside: constant",
        r"\\x1b\[2Jwho .* set aside: text",
    ):
        assert re.search(line, shown)
    assert "\x1b" not in shown


def test_json_from_standard_input(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert run(["inspect", "-", "--json", "--channels", "flat,speed [m/s]"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["rows"], facts["channels"]) == (10, ["flat", "speed [m/s]"])
    assert facts["gaps"] == [{"row": 7, "from": 6, "to": 50}]


def test_a_typo_gets_the_near_name(file, capsys):
    assert run(["inspect", file, "--exclude", "falt"]) == 2
    assert "ride.csv: There is no column 'falt'. Did you mean 'flat'?" in capsys.readouterr().err
