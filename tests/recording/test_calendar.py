"""Times in several columns, and stamps in other languages and programs' spellings."""

from datetime import datetime, timedelta

import numpy as np
import pytest

import regimes
from regimes import RegimesError

START = datetime(2023, 12, 30, 13, 30)
HALF_HOURS = [START + timedelta(minutes=30 * step) for step in range(120)]
HOURS = [datetime(2023, 12, 30) + timedelta(hours=step) for step in range(120)]
DAYS = [datetime(2023, 3, 1) + timedelta(days=step) for step in range(370)]
MONTHS = [datetime(2001 + step // 12, step % 12 + 1, 1) for step in range(60)]


def read(header, cells, **options):
    values = np.random.default_rng(0).normal(size=len(cells)).round(3)
    rows = "".join(f"{cell};{value}\n" for cell, value in zip(cells, values, strict=True))
    return regimes.read(f"{header};y\n{rows}".encode(), **options)


@pytest.mark.parametrize(
    ("header", "spelling", "times"),
    [
        ("YEAR;DOY", "%Y;%j", DAYS),
        ("Year;Month", "%Y;%m", MONTHS),
        ("Month", "%b %Y", MONTHS),
        ("Year;Day;HourMin", "%Y;%j;%H%M", HALF_HOURS),
        ("Date;Time", "%Y-%m-%d;%H%M", HALF_HOURS),
        ("MESS_DATUM", "%Y%m%d%H", HOURS),
        ("TIMESTAMP_START;TIMESTAMP_END", "%Y%m%d%H%M;%Y%m%d%H59", HOURS),
        ("time;Year;Month;Hour", "%Y-%m-%d %H:%M;%Y;%m;%H", HALF_HOURS),
        ("时间", "%Y年%m月%d日 %H:%M:%S", HALF_HOURS),
        ("time", "%b %d, %Y, %I:%M:%S\u202f%p", HALF_HOURS),
        ("time", "%b %d, %Y @ %H:%M:%S.000", HALF_HOURS),
        ("period", "%d.%m.%Y %H:%M - %d.%m.%Y %H:59", HOURS),
    ],
)
def test_the_time_is_read_and_no_part_of_it_is_a_channel(header, spelling, times):
    recording = read(header, [time.strftime(spelling) for time in times])
    assert recording.time.to_list() == times
    assert recording.channels == ("y",)


@pytest.mark.parametrize(
    "names",
    [
        "Jan Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez",
        "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    ],
)
def test_months_in_other_languages(names):
    assert read("date", [f"{day.day} {names.split()[day.month - 1]} {day.year}" for day in DAYS]).time.to_list() == DAYS


def test_dotted_halves_of_the_day():
    cells = [f"{time:%Y-%m-%d;%I:%M:%S} {'ap'[time.hour // 12]}. m." for time in HALF_HOURS]
    assert read("Date;Time", cells).time.to_list() == HALF_HOURS
    assert read("Time", [cell.replace(";", " ") for cell in cells]).time.to_list() == HALF_HOURS


def test_a_zone_named_after_its_offset():
    recording = read("time", [f"{time.isoformat()}+01:00[Europe/Paris]" for time in HOURS])
    assert recording.time[0].isoformat() == "2023-12-30T00:00:00+01:00"


def test_dotnet_ticks():
    cells = [(time - datetime(1, 1, 1)) // timedelta(microseconds=1) * 10 for time in HOURS]
    assert read("Timestamp", cells).time.to_list() == HOURS


@pytest.mark.parametrize(("header", "spelling"), [("Date;HR", "%Y-%m-%d"), ("Year;Month;Day;HR", "%Y;%m;%d")])
def test_a_heart_rate_is_no_hour(header, spelling):
    recording = read(header, [f"{day.strftime(spelling)};{60 + day.day**2 % 17}" for day in DAYS])
    assert recording.time.to_list() == DAYS
    assert recording.channels == ("HR", "y")


def test_fractions_of_a_second_in_their_own_column():
    recording = read("sec;nanosec", [f"{1711026307 + row // 50};{row % 50 * 20_000_000}" for row in range(300)])
    assert (recording.channels, recording.rate, len(recording.gaps)) == (("y",), 50, 0)


def test_tables_side_by_side_at_different_rates():
    cells = [f"{row / 100};" + (f"{row / 50};{row**2 % 7}" if row < 100 else ";") for row in range(200)]
    with pytest.raises(RegimesError, match="different rates"):
        read("Time y;Time b;b", cells)
    assert read("Time y;Time b;b", cells, time="Time y", channels="y").rate == 100
