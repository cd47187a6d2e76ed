"""`DriftModel(given=...)`: conditions explain the other channels, and are no behaviour of their own."""

import numpy as np
import polars as pl
import pytest

from regimes import DriftModel, RegimesError, load

ROWS = np.arange(9000)
FOULED = ROWS >= 7500


@pytest.fixture(scope="module")
def turbine():
    """Strong winds are more common from row 5000, and the blades lose 15% from row 7500."""
    generator = np.random.default_rng(0)
    wind = generator.uniform(0, 1, len(ROWS)) ** np.where(ROWS >= 5000, 0.5, 1) * 14
    power = 100 / (1 + np.exp(7 - wind)) * np.where(FOULED, 0.85, 1)
    return pl.DataFrame({"wind": wind, "power": power + (0.5 + 0.02 * power) * generator.normal(size=len(ROWS))})


def test_a_change_of_weather_is_neither_a_source_nor_an_alarm(turbine, tmp_path):
    assert DriftModel(1, reference=4000).fit(turbine).alarms_[0].certain < 7500
    DriftModel(reference=4000, given=["wind"]).fit(turbine).save(tmp_path / "m")
    model = load(tmp_path / "m")
    (alarm,) = model.alarms_
    assert (alarm.title, alarm.began // 10) in (("power too low", 749), ("power too low", 750))
    assert np.mean((model.transform(turbine).argmax(1) > 0) == FOULED) > 0.97
    assert model.sources_[0].median[0] == pytest.approx(turbine["wind"][:7500].median(), abs=0.5)
    assert [event.certain for event in model.monitor().update(turbine[4000:])] == [alarm.certain - 4000]


@pytest.mark.parametrize(
    ("given", "message"),
    [(["wnd"], "Did you mean 'wind'"), (["wind", "power"], "leaves none"), ("wind", "'wind' does not vary")],
)
def test_conditions_that_cannot_serve_are_named(turbine, given, message):
    becalmed = turbine.with_columns(pl.col("wind") * (ROWS >= 4000))
    with pytest.raises(RegimesError, match=message):
        DriftModel(reference=4000, given=given).fit(becalmed)
