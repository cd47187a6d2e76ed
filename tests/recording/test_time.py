"""Finding the clock, and what it says about order, rate and gaps."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import regimes
from regimes import RegimesError
from regimes.recording import rows_in

START = datetime(2024, 3, 21, 13, 5, 7)
STAMPS = [START + timedelta(seconds=2 * step) for step in range(40)]


def signal(count):
    return np.random.default_rng(0).normal(size=count).round(3)


def read(times, name="time", **options):
    rows = "".join(f"{time};{value}\n" for time, value in zip(times, signal(len(times)), strict=True))
    return regimes.read(f"{name};y\n{rows}".encode(), **options)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S",
        "%Y-%m-%d %H:%M:%S.%f",
        "%Y/%m/%d %H:%M:%S,000",
        "%d/%m/%Y %H:%M:%S",
        "%m/%d/%Y %I:%M:%S %p",
        "%m/%d/%y %H:%M:%S",
        "%d.%m.%Y %H:%M:%S:000",
        "%d-%b-%Y %H:%M:%S",
        "%d %B %Y, %H:%M:%S",
        "%b %d, %Y %H:%M:%S",
        "%a %b %d %H:%M:%S %Y",
        "%a, %d %b %Y %H:%M:%S",
        "[%H:%M:%S.000 %d/%m/%Y]",
        "%Y%m%dT%H%M%S",
        "%Y%m%d%H%M%S",
        "%Y-%m-%d_%H-%M-%S",
    ],
)
def test_spellings_of_stamps(spelling):
    recording = read([stamp.strftime(spelling) for stamp in STAMPS])
    assert recording.time.to_list() == STAMPS
    assert (recording.rate, recording.channels, len(recording.gaps)) == (0.5, ("y",), 0)


@pytest.mark.parametrize(
    ("names", "spelling"),
    [
        ("Date;Time", "%d/%m/%Y;%H.%M.%S"),
        ("Uhr;Tag", "%H:%M:%S;%d.%m.%y"),
        ("date;time", "%Y%m%d;%I:%M:%S %p"),
        ("YY;MM;DD;hh;mm;ss", "%y;%m;%d;%H;%M;%S"),
        ("year;month;day;hour;minute;second", "%Y;%m;%d;%H;%M;%S"),
    ],
)
def test_date_and_time_apart(names, spelling):
    recording = read([stamp.strftime(spelling) for stamp in STAMPS], names)
    assert recording.time.to_list() == STAMPS
    assert recording.channels == ("y",)


def test_a_stamp_split_by_the_separator():
    rows = "".join(f"{stamp} {value}\n" for stamp, value in zip(STAMPS, signal(40), strict=True))
    recording = regimes.read(f"time y\n{rows}".encode())
    assert (recording.time.to_list(), recording.channels) == (STAMPS, ("y",))


def test_spellings_may_change_from_row_to_row():
    texts = ["2024-03-21 23:59:59", "2024-03-21 23:59:59.5", "2024-03-22", "2024-03-22T00:00:00.500"]
    assert_array_equal(read(texts).seconds_at(np.arange(4)), [0, 0.5, 1, 1.5])
    assert read(["2024-03-21 22:00", "2024-03-21 23:00", "2024-03-21 24:00"]).time[2] == datetime(2024, 3, 22)


@pytest.mark.parametrize("ticks", [1, 10**3, 10**6, 10**9])
@pytest.mark.parametrize("name", ["timestamp", "k"])
def test_epoch_times(ticks, name):
    stamps = [stamp.replace(tzinfo=UTC) for stamp in STAMPS]
    assert read([int(stamp.timestamp()) * ticks for stamp in stamps], name).time.to_list() == stamps


def test_nanoseconds_are_kept():
    ticks = [1_711_026_307_000_000_001 + 3 * step for step in range(20)]
    assert read(ticks).time.to_physical().to_list() == ticks


def test_spreadsheet_serial_dates():
    days = [(stamp - datetime(1899, 12, 30)) / timedelta(days=1) for stamp in STAMPS]
    assert read(days).time.to_list() == STAMPS
    apart = [f"{int(day)};{stamp:%T}" for day, stamp in zip(days, STAMPS, strict=True)]
    assert read(apart, "Date;Time").time.to_list() == STAMPS


@pytest.mark.parametrize(
    ("name", "options", "rate"),
    [
        ("Time (s)", {}, 0.05),
        ("time_ms", {}, 50),
        ("t [µs]", {}, 5e4),
        ("millis", {}, 50),
        ("t", {"time_unit": "ms"}, 50),
    ],
)
def test_elapsed_time(name, options, rate):
    recording = read(range(0, 800, 20), name, **options)
    assert (recording.rate, recording.notes) == (rate, ())


def test_an_unstated_unit_is_noted():
    assert "--time-unit" in read(range(40)).notes[0]
    assert read([49_105_962_326_000 + 20_000_000 * step for step in range(40)]).rate == 50


def test_signals_with_time_like_names_stay_channels():
    assert read(20 + signal(40), "T").channels == ("T", "y")
    assert read([step % 13 for step in range(200)], "LapTime").channels == ("LapTime", "y")


@pytest.mark.parametrize(
    "times",
    [
        ["23:59:58", "23:59:59", "00:00:00", "00:00:01", "00:00:02"],
        ["12:59:58", "12:59:59", "01:00:00", "01:00:01", "01:00:02"],
        ["59:58.4", "59:59.4", "00:00.4", "00:01.4", "00:02.4"],
        [65533, 65534, 65535, 0, 1],
    ],
)
def test_clocks_that_wrap(times):
    recording = read(times)
    assert_allclose(recording.time - recording.time[0], range(5))
    assert not len(recording.gaps)


def test_day_and_month_that_cannot_be_told_apart():
    times = [f"03/04/2024 10:{minute:02}" for minute in range(30)]
    with pytest.raises(RegimesError, match=r"03/04/2024.*--date-order"):
        read(times)
    assert read(times, date_order="dmy").time[0].month == 4
    assert read(times, date_order="mdy").time[0].month == 3
    assert read(times, rate=2).rate == 2
    with pytest.raises(RegimesError, match="--date-order"):
        read([f"01/{month:02}/2024" for month in range(1, 13)])


@pytest.mark.parametrize("spelling", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"])
@pytest.mark.parametrize("hours", [60, 24 * 11 + 1])
def test_later_rows_tell_day_from_month(spelling, hours):
    stamps = [datetime(2024, 3, 2) + timedelta(hours=hour) for hour in range(hours)]
    assert read([stamp.strftime(spelling) for stamp in stamps]).time.to_list() == stamps


def around_the_change(month, day, minutes=10):
    start = datetime(2024, month, day, tzinfo=UTC) - timedelta(hours=4)
    return [(start + timedelta(minutes=minutes * step)).astimezone(ZoneInfo("Europe/Berlin")) for step in range(80)]


@pytest.mark.parametrize("night", [(3, 31), (10, 27)])
def test_offsets_through_daylight_saving(night):
    stamps = around_the_change(*night)
    recording = read([stamp.isoformat() for stamp in stamps])
    assert [time.isoformat() for time in recording.time] == [stamp.isoformat() for stamp in stamps]
    assert not len(recording.gaps)


@pytest.mark.parametrize("offset", ["+05:30", "-03:00", "+00:00"])
def test_times_come_back_in_their_own_offset(offset):
    assert read([stamp.isoformat() + offset for stamp in STAMPS]).time[0].isoformat() == START.isoformat() + offset


@pytest.mark.parametrize("minutes", [10, 30, 60])
def test_local_stamps_through_the_repeated_hour(minutes):
    local = [stamp.replace(tzinfo=None) for stamp in around_the_change(10, 27, minutes)]
    recording = read(local)
    assert_array_equal(recording.source_rows, range(80))
    assert len(recording.gaps) == 1
    assert "--timezone" in recording.notes[0]
    for found in (recording, read(local, timezone="Europe/Berlin"), read(local[::-1], timezone="Europe/Berlin")):
        assert_allclose(found.seconds_at(np.arange(80)), 60 * minutes * np.arange(80))
    assert not len(read(local, timezone="Europe/Berlin").gaps)


def test_newest_row_first():
    recording = read(STAMPS[::-1])
    assert recording.time.to_list() == STAMPS
    assert_array_equal(recording.values[:, 0], signal(40)[::-1])
    assert_array_equal(recording.source_rows, np.arange(40)[::-1])


@pytest.mark.parametrize(
    "order", [np.random.default_rng(1).permutation(40), np.roll(range(40), 15), [0, 2, 1, *range(3, 40)]]
)
def test_rows_out_of_order_are_sorted(order):
    recording = read([STAMPS[row] for row in order])
    assert recording.time.to_list() == STAMPS
    assert_array_equal(recording.values[:, 0], signal(40)[recording.source_rows])


def test_a_clock_that_restarts_is_not_interleaved():
    recording = read([*np.arange(30) / 10, *np.arange(25) / 10])
    assert_array_equal(recording.values[:, 0], signal(55))
    assert (recording.gaps.tolist(), recording.rate) == ([30], 10)
    assert (np.diff(recording.seconds_at(np.arange(55))) > 0).all()


def test_stamps_coarser_than_the_rows():
    recording = read([START + timedelta(seconds=(row + 7) // 25) for row in range(500)])
    assert (recording.n_rows, recording.rate, len(recording.gaps)) == (500, 25, 0)
    assert_allclose(np.diff(recording.seconds_at(np.arange(20, 500))), 0.04)


@pytest.mark.parametrize("kind", ["jitter", "poisson", "packets", "lost rows"])
def test_uneven_steps_are_no_gaps_but_a_pause_is(kind):
    random, even = np.random.default_rng(2), np.arange(2000) / 100
    times = {
        "jitter": even + random.uniform(-0.004, 0.004, 2000),
        "poisson": np.cumsum(random.exponential(0.01, 2000)),
        "packets": even // 0.2 * 0.2 + np.cumsum(random.exponential(1e-4, 2000)) % 1e9 * 0.1,
        "lost rows": np.sort(random.choice(2040, 2000, replace=False)) / 100,
    }[kind]
    times[1200:] += 30
    recording = read(times.round(7))
    assert recording.gaps.tolist() == [1200]
    assert recording.stretches == [(0, 1200), (1200, 2000)]
    assert recording.rate == pytest.approx(100, rel=0.05)


def test_nightly_pauses():
    stamps = [datetime(2024, 3, day, hour) for day in range(1, 29) for hour in range(9, 17)]
    assert read(stamps).gaps.tolist() == list(range(8, len(stamps), 8))


def test_a_few_unreadable_stamps_lose_no_rows():
    assert read([*STAMPS[:9], "", *STAMPS[10:20], "garbled", *STAMPS[21:]]).time.to_list() == STAMPS
    with pytest.raises(RegimesError, match="cannot be read, such as 'garbled'"):
        read([stamp if row % 4 < 3 else "garbled" for row, stamp in enumerate(STAMPS)])


def test_the_finer_of_two_clocks_is_used():
    times = [f"{START:%F %H:%M};{1711026307 + row / 10};{row * 100}" for row in range(40)]
    recording = read(times, "Date;Timestamp;uptime")
    assert recording.rate == 10
    assert recording.set_aside == {"Date": "a second clock", "uptime": "a second clock"}
    assert read(times, "Date;Timestamp;uptime", time="uptime", time_unit="s").rate == 0.01


def test_rate_settles_it():
    assert read(range(0, 800, 20), rate=50).seconds_at(np.array([5])) == 0.1
    assert read([*STAMPS[:10], *STAMPS[30:]], rate=0.5).gaps.tolist() == [10]
    assert read(STAMPS, time="none").rate is None
    with pytest.raises(RegimesError, match="Did you mean 'time'"):
        read(STAMPS, time="tiem")


@pytest.mark.parametrize(
    ("length", "rows"),
    [(7, 7), ("7", 7), ("2s", 100), ("15min", 45_000), ("1h 30m", 270_000), ("1ms", 1), (timedelta(seconds=0.5), 25)],
)
def test_lengths(length, rows):
    assert rows_in(length, 50, "window") == rows


@pytest.mark.parametrize("length", [0, -3, "-3", 2.5, True, "", "2 parsecs", "-2s", "0s", "2.5", timedelta(0)])
def test_bad_lengths(length):
    with pytest.raises(RegimesError, match="window"):
        rows_in(length, 50, "window")


def test_a_duration_needs_a_clock():
    with pytest.raises(RegimesError, match=r"window.*no clock.*--rate"):
        rows_in("2s", None, "window")


@pytest.mark.parametrize("word", [" UTC", " GMT", "UTC", " (UTC)", " GMT+0"])
def test_a_word_states_the_zone(word):
    recording = read([f"{stamp}{word}" for stamp in STAMPS], timezone="Asia/Tokyo")
    assert recording.time[0].isoformat() == "2024-03-21T22:05:07+09:00"


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "America/Chicago"])
@pytest.mark.parametrize("spelling", ["%F %T %Z", "%a %b %d %T %Z %Y", "%F %T%z [{}]", "%F %T {}"])
def test_zones_by_word_or_name_through_the_end_of_summer_time(zone, spelling):
    first = datetime(2024, 10, 26, tzinfo=UTC)
    stamps = [(first + timedelta(minutes=30 * step)).astimezone(ZoneInfo(zone)) for step in range(480)]
    recording = read([stamp.strftime(spelling.format(zone)) for stamp in stamps])
    assert [time.isoformat() for time in recording.time] == [stamp.isoformat() for stamp in stamps]


def test_a_word_that_many_countries_use_states_no_zone():
    assert read([f"{stamp} CST" for stamp in STAMPS]).time.to_list() == STAMPS


@pytest.mark.parametrize(("name", "hour"), [("Time (UTC)", 22), ("Date Time, GMT-05:00", 3), ("Time", 13)])
def test_a_zone_in_the_name_is_converted_too(name, hour):
    assert read(STAMPS, name, timezone="Asia/Tokyo").time[0].hour == hour


@pytest.mark.parametrize("spelling", ["%d %m %Y %H:%M:%S", "%Y %m %d %H:%M:%S"])
def test_spaces_in_a_date(spelling):
    assert read([stamp.strftime(spelling) for stamp in STAMPS]).time.to_list() == STAMPS


@pytest.mark.parametrize(
    "spelling",
    ["%Hh%Mm%Ss on %d|%m|%Y", "%y%m%d%H%M%S", "%Y:%j:%H:%M:%S", "%d%m%Y %H%M%S,%f", "%Y%m%d%H%M%S%f", "%S.%M.%H_%F"],
)
@pytest.mark.parametrize("time", [None, "when"])
def test_time_format(spelling, time):
    stamps = [stamp + timedelta(milliseconds=250 * ("%f" in spelling)) for stamp in STAMPS]
    texts = [stamp.strftime(spelling) for stamp in stamps]
    recording = read(texts, "when", time=time, time_format=spelling, separator=";")
    assert (recording.time.to_list(), recording.channels) == (stamps, ("y",))


def test_time_format_for_two_columns_or_without_a_date():
    texts = [f"{stamp:%j/%Y;%Hh%M:%S}" for stamp in STAMPS]
    assert read(texts, "day;at", time_format="%j/%Y %Hh%M:%S").time.to_list() == STAMPS
    assert read(["235958", "235959", "000000", "000001"], time_format="%H%M%S").time.diff()[1:].to_list() == [1] * 3


def test_unreadable_times_name_the_option_that_reads_them():
    texts = [f"{stamp:%Hh%Mm%Ss}" for stamp in STAMPS]
    assert "--time-format" in read(texts).notes[0]
    with pytest.raises(RegimesError, match=r"'13h05m07s'.*--time-format"):
        read(texts, time="time")
    with pytest.raises(RegimesError, match=r"No column has times spelled as '%F'"):
        read(texts, time_format="%F")


@pytest.mark.parametrize("first", [0, 512_345, 2_000_000_000])
@pytest.mark.parametrize("step", [10, 15.625, 1000, 16_667])
def test_a_unit_that_cannot_be_told_is_asked_for(first, step):
    ticks = (first * (step >= 1000 or first < 1e9) + step * np.arange(65)).round().astype(int)
    with pytest.raises(RegimesError, match=r"unit cannot be told.*--time-unit"):
        read(ticks)
    assert read(ticks, time_unit="ms").rate == pytest.approx(1000 / step, rel=1e-3)
    assert read(ticks, rate=1e6 / step).seconds_at(np.array([64]))[0] == pytest.approx(64 * step / 1e6, rel=1e-3)


def test_single_ticks_far_from_zero_may_be_milliseconds():
    with pytest.raises(RegimesError, match=r"1 Hz in s, 1,000 Hz in ms"):
        read(range(5_234_112, 5_234_212))


def test_a_coarser_clock_tells_the_unit():
    times = [f"{START + timedelta(seconds=row // 50)};{20 * row}" for row in range(500)]
    assert read(times, "Date;uptime").rate == 50


def test_durations_that_go_up_and_down_are_no_clock():
    paces = [f"{pace // 60}:{pace % 60:02}" for pace in np.random.default_rng(1).integers(240, 420, 60)]
    recording = read([f"{pace};{row}" for row, pace in enumerate(paces)], "pace;time")
    assert (recording.rate, recording.source_rows.tolist()) == (1, list(range(60)))
    assert read(paces, "lap time").time is None


def test_dates_in_no_order_yield_to_a_clock():
    days = np.random.default_rng(1).permutation(40)
    times = [f"{START + timedelta(days=int(day))};{row / 10}" for row, day in enumerate(days)]
    assert read(times, "serviced;time (s)").rate == 10


@pytest.mark.parametrize("slow", [5, 10, 600])
def test_a_slower_rate_is_no_run_of_gaps_but_a_pause_in_it_is(slow):
    steps = np.ones(2000)
    steps[1500:1640] = slow * np.random.default_rng(0).uniform(0.9, 1.1, 140)
    steps[[300, 1550]] = 30 * slow
    recording = read(np.cumsum(steps), "time (s)")
    assert (recording.gaps.tolist(), recording.rate) == ([300, 1550], 1)
