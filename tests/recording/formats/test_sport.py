"""FIT, TCX and GPX."""

import gzip

import numpy as np
import pytest
from format_writers import START, fit_bytes, fit_time, stamps
from numpy.testing import assert_allclose, assert_array_equal

import regimes
from regimes import RegimesError

PULSE = np.random.default_rng(0).integers(100, 180, size=40).tolist()
SECONDS = [*range(30), *range(330, 340)]


def ride():
    messages = []
    for second, pulse in zip(SECONDS, PULSE, strict=True):
        place = {0: ("i", 2**29 + pulse), 1: ("i", -(2**28) + pulse), 5: ("I", 700 * second + pulse)}
        messages += [
            (20, {253: fit_time(second), **place, 2: ("H", 5 * (500 + pulse)), 6: ("H", 10 * pulse)}),
            (20, {253: fit_time(second), 3: ("B", 255 if second == 3 else pulse), 200: ("B", pulse)}),
        ]
    return fit_bytes(messages + [(18, {2: fit_time(start), 5: ("e", sport)}) for start, sport in ((0, 2), (330, 1))])


def test_fit():
    recording = regimes.read(gzip.compress(ride()))
    assert recording.units.items() >= {"altitude": "m", "speed": "m/s", "heart_rate": "bpm"}.items()
    assert (recording.time[0], recording.rate, list(recording.gaps)) == (START, 1, [30])
    assert recording.set_aside == {
        **{"latitude": "position", "longitude": "position", "distance": "a running total", "sport": "text"}
    }
    assert_allclose(recording.select(["altitude", "speed"]).values, np.outer(PULSE, [1, 0.01]))
    assert recording.column("heart_rate").to_list() == [*PULSE[:3], None, *PULSE[4:]]
    assert recording.column("sport").to_list() == ["cycling"] * 30 + ["running"] * 10
    assert_allclose(regimes.read(ride(), channels="latitude,longitude").values[0], [45, -22.5], atol=1e-4)


def test_the_fraction_of_a_cadence_is_part_of_it():
    records = [{253: fit_time(at), 4: ("B", pulse // 2), 53: ("B", pulse % 2 * 64)} for at, pulse in enumerate(PULSE)]
    recording = regimes.read(fit_bytes([(20, fields) for fields in records]))
    assert (recording.channels, recording.values[:, 0].tolist()) == (("cadence",), [pulse / 2 for pulse in PULSE])


def test_the_balance_of_the_pedals_is_a_share():
    records = [{253: fit_time(at), 30: ("B", 128 + pulse % 50)} for at, pulse in enumerate(PULSE)]
    assert_array_equal(regimes.read(fit_bytes([(20, fields) for fields in records])).values[:, 0], np.mod(PULSE, 50))


def test_fit_cut_short_damaged_or_without_points():
    recording = regimes.read(ride()[:1000])
    assert_array_equal(recording.select(["altitude"]).values[:, 0], PULSE[: recording.n_rows])
    assert "cut short" in recording.notes[0]
    with pytest.raises(RegimesError, match="damaged"):
        regimes.read(ride()[:-1] + b"?")
    with pytest.raises(RegimesError, match="no recorded points"):
        regimes.read(fit_bytes([(18, {2: fit_time(0)})]))


def test_gpx_gives_a_speed_and_sets_the_position_aside():
    north = np.cumsum(PULSE) / 40
    points = "".join(
        f'<trkpt lat="{60 + metres / 111_195:.8f}" lon="10"><ele>{pulse}</ele><time>{stamp.isoformat()}</time></trkpt>'
        for metres, pulse, stamp in zip(north, PULSE, stamps(40), strict=True)
    )
    text = f'\n <?xml version="1.0"?><gpx><wpt><ele>5</ele></wpt><trk><trkseg>{points}</trkseg></trk></gpx>'
    recording = regimes.read(text.encode())
    assert (recording.channels, recording.set_aside["latitude"]) == (("altitude", "speed"), "position")
    assert_allclose(recording.values[1:], np.outer(PULSE[1:], [1, 1 / 40]), atol=0.01)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE gpx [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><gpx>&b;</gpx>', "declares an XML entity"),
        ('<!DOCTYPE gpx [<!ENTITY a SYSTEM "other.txt">]><gpx>&a;</gpx>', "declares an XML entity"),
        ("<gpx>" + "<a>" * 100_000, "nested over 32 levels"),
        ('<?xml version="1.0"?><HealthData/>', "no track points"),
    ],
    ids=["entities", "external entity", "nesting", "other XML"],
)
def test_xml_that_is_refused(text, cause):
    with pytest.raises(RegimesError, match=cause):
        regimes.read(text.encode())
