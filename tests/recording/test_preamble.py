"""What the lines above a table state about it, and files with more than one table."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import regimes
from regimes import RegimesError

VALUES = np.random.default_rng(0).normal(size=(120, 3)).round(2)
ROWS = "".join(f"{a},{b},{c}\n" for a, b, c in VALUES)
TABLE = "a,b,c\n" + ROWS


def read(text, **options):
    return regimes.read(text.encode(), **options)


@pytest.mark.parametrize(
    ("above", "rate"),
    [
        ("# Sampling rate: 250 Hz", 250),
        ("Sample Rate (Hz),512", 512),
        ("%Sample Rate = 2 kHz", 2000),
        ('# {"device": "x", "sampling rate": 1000, "mode": 0}', 1000),
        ("Measurement Frequency,100 Hz\nLow-pass frequency,20 Hz", 100),
        ("fs=128", 128),
        ("5 msec/sample", 200),
        ("Logging interval,10 min", 1 / 600),
        ("Epoch Length:,30,seconds", 1 / 30),
        ("Made at 30 Hz\nEpoch Period (hh:mm:ss) 00:00:15", 1 / 15),
        ("Made at 30 Hz\nEpoch Period (hh:mm:ss) 00:00:00", 30),
        ("Heart rate: 60\nBaud rate: 9600\nMains frequency: 50 Hz\nNotch filter at 50 Hz", None),
        ("Rate: 12 l/min\nInterval: 10", None),
        ("EMG sample rate: 2000 Hz\nIMU sample rate: 148 Hz", None),
    ],
)
def test_a_stated_rate(above, rate):
    recording = read(f"{above}\n{TABLE}")
    assert recording.rate == (rate and pytest.approx(rate))
    assert_array_equal(recording.values, VALUES)


@pytest.mark.parametrize("above", ["Sampling frequency: 256\n", "256 samples/sec\na b c\n120 120 120\n"])
def test_statements_are_neither_names_nor_data(above):
    recording = read(above + ROWS.replace(",", " "))
    assert (recording.rate, recording.channels[0] in ("x0", "a")) == (256, True)
    assert_array_equal(recording.values, VALUES)


def test_a_clock_and_the_user_go_before_a_stated_rate():
    timed = "time (s),a\n" + "".join(f"{row / 10},{value}\n" for row, value in enumerate(VALUES[:, 0]))
    assert read("Sample rate: 100 Hz\n" + timed).rate == 10
    assert read("Sample rate: 100 Hz\n" + TABLE, rate=7).rate == 7


@pytest.mark.parametrize(("first", "step"), [(0, 20), (2_100_000_000, 20_000), (77, 200)])
def test_a_stated_rate_tells_the_unit_of_the_clock(first, step):
    ticks = "time,a\n" + "".join(f"{first + step * row},{value}\n" for row, value in enumerate(VALUES[:, 0]))
    assert read("Rate: 50 Hz\n" + ticks).seconds_at(np.array([100]))[0] == pytest.approx(2)


@pytest.mark.parametrize(
    "above",
    [
        "Start time: 2024-03-04 09:30:15",
        "Start Time 09:30:15\nStart Date 3/4/2024\nDownload Time 11:00:00\nDownload Date 3/19/2024",
        "Made with date format M/d/yyyy\nStart Time 09:30:15\nStart Date 3/4/2024",
        "Date,2024/03/04\nTime,09:30:15.000",
        "Export date: 2024-06-01 10:00\nRecording started at: 04.03.2024 09:30:15",
        "Name,Sport,Date,Start time\nA,run,2024-03-04,09:30:15\n",
    ],
)
def test_a_stated_start(above):
    recording = read(f"Sample rate: 4 Hz\n{above}\n{TABLE}")
    assert recording.time.to_list() == [
        datetime(2024, 3, 4, 9, 30, 15) + timedelta(seconds=row / 4) for row in range(120)
    ]
    assert (recording.rate, len(recording.gaps)) == (4, 0)


def test_a_start_whose_day_and_month_cannot_be_told_apart_is_not_guessed():
    text = "Sample rate: 4 Hz\nStart: 03/04/2024 09:30\n" + TABLE
    assert read(text).time is None
    assert read(text, date_order="dmy", timezone="Asia/Tokyo").time[0].isoformat() == "2024-04-03T09:30:00+09:00"


@pytest.mark.parametrize("width", [1, 3])
def test_rows_of_a_start_and_a_rate(width):
    rows = [[1709544615.0] * width, [64.0] * width, *VALUES[:, :width].tolist()]
    recording = read("".join(", ".join(map(str, row)) + "\n" for row in rows))
    assert_array_equal(recording.values, VALUES[:, :width])
    assert (recording.rate, recording.time[0]) == (64, datetime(2024, 3, 4, 9, 30, 15, tzinfo=UTC))


@pytest.mark.parametrize(
    "above",
    [
        "% made up\n@relation r\n@attribute a real\n@attribute 'b c' numeric\n@attribute d {0,1}\n\n@data\n",
        "# Column 1: a\n# Column 2: b c\n# Column 3: d\n",
        "# Columns: a, b c, d\n# end of header\n",
        '# {"id": 7, "column": ["a", "b c", "d"]}\n# end of header\n',
    ],
)
def test_stated_names(above):
    recording = read(above + ROWS)
    assert recording.channels == ("a", "b c", "d")
    assert_array_equal(recording.values, VALUES)


def test_units_are_told_from_indices_and_remarks():
    names = 'q[0],"Temp, °C",Load (Max),Speed (knots),Flow / l/min,"Pump, north",U(mV),CO(GT)\n'
    recording = read(names + "".join(",".join(map(str, row)) + "\n" for row in VALUES.reshape(-1, 8)))
    assert recording.units == {"Temp, °C": "°C", "Speed (knots)": "knots", "Flow / l/min": "l/min", "U(mV)": "mV"}
    assert read("# Units: V, A, rpm\n" + TABLE).units == {"a": "V", "b": "A", "c": "rpm"}


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("timed", [False, True])
def test_a_block_of_numeric_settings_above_the_names(width, timed):
    settings = {"Samples": 120, "Y_Unit_Label": "V", "X_Dimension": "Time", "X0": "0.0E+0", "Delta_X": 0.002}
    lines = [[key, *[value] * width, ""] for key, value in settings.items()]
    lines += [["***End_of_Header***"], ["X_Value", *"abc"[:width], "Comment"]]
    lines += [[row / 500 if timed else "", *values[:width]] for row, values in enumerate(VALUES)]
    recording = read("".join("\t".join(map(str, line)) + "\n" for line in lines))
    assert (recording.channels, recording.rate, recording.units["a"]) == (tuple("abc"[:width]), 500, "V")
    assert_array_equal(recording.values, VALUES[:, :width])


@pytest.mark.parametrize(
    ("names", "row"), [("mark,kind", "{},7"), ("low,high,mean", "{},7,3"), ("p,q,r,s", "{},1,2,3")]
)
@pytest.mark.parametrize("count", [2, 20])
def test_a_small_table_above_the_data_is_skipped(names, row, count):
    recording = read("\n".join([names, *map(row.format, range(count)), "", TABLE]))
    assert recording.channels == ("a", "b", "c")
    assert_array_equal(recording.values, VALUES)


@pytest.mark.parametrize("copies", [1, 12])
def test_either_of_two_tables_can_be_read_as_the_refusal_says(copies):
    text = "a,b,c\n" + ROWS * copies + "\nd,e,f\n" + ROWS
    line = 120 * copies + 3
    with pytest.raises(RegimesError, match=f"--header-line {line}, .* --last-line {line - 1} "):
        read(text)
    first, second = read(text, last_line=line - 1), read(text, header_line=line)
    assert (first.channels, first.n_rows) == (("a", "b", "c"), 120 * copies)
    assert (second.channels, second.first_line) == (("d", "e", "f"), line + 1)
    assert_array_equal(second.values, VALUES)
