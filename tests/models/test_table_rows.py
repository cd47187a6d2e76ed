"""Per-row results for a table follow that table's rows, whatever the reader had to do with them."""

import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone

import regimes
from regimes.classical import ChengChurch
from regimes.models.input_tables import input_rows
from regimes.recording import as_recordings

N_ROWS = 2400


def newest_first(table):
    return table.reverse().to_pandas(), np.arange(N_ROWS)[::-1]


def blocks_swapped(table):
    rows = np.roll(np.arange(N_ROWS), 700)
    return table[rows], rows


def with_totals(table):
    text = table.with_columns(pl.col("time").dt.to_string())
    return pl.concat([text, text[-1].with_columns(time=pl.lit("Total"))]), np.append(np.arange(N_ROWS), -1)


def long(table):
    melted = table.with_row_index("row").unpivot(index=["row", "time"], variable_name="sensor").sort("row", "sensor")
    return melted.drop("row"), melted["row"].to_numpy().astype(int)


@pytest.fixture
def tidy(ride):
    table = ride((0, 1, 2, 1))[0].select("HR", "speed", "tilt")
    stamps = np.datetime64("2024-03-01", "us") + np.arange(N_ROWS) * np.timedelta64(1, "s")
    return table.insert_column(0, pl.Series("time", stamps))


def moved(values, rows):
    left_out = (rows < 0).reshape(-1, *[1] * (values.ndim - 1))
    return np.where(left_out, -1 if values.dtype.kind == "i" else np.nan, values[rows])


RESULTS = {
    "labels_": lambda model, _: model.labels_,
    "fit_predict": lambda model, X: clone(model).fit_predict(X),
    "predict": lambda model, X: model.predict(X),
    "predict_proba": lambda model, X: model.predict_proba(X),
    "transform": lambda model, X: model.transform(X),
    "weights_at": lambda model, _: model.weights_at(),
    "bands_at": lambda model, _: model.bands_at()[1],
}


@pytest.mark.parametrize("untidy", [newest_first, blocks_swapped, with_totals, long])
@pytest.mark.parametrize(
    "estimator",
    [regimes.RegimeFinder(), regimes.BiclusTS(60, threshold=0.3, delta=0.03), regimes.DriftModel(3), ChengChurch()],
    ids=repr,
)
def test_every_per_row_result_follows_the_table(estimator, untidy, tidy, tmp_path):
    table, rows = untidy(tidy)
    expected, models = clone(estimator).fit(tidy), [clone(estimator).fit(table)]
    if hasattr(estimator, "save"):
        models[0].save(tmp_path / "m")
        models.append(regimes.load(tmp_path / "m"))
    for name in RESULTS.keys() & set(dir(estimator)):
        wanted = moved(RESULTS[name](expected, tidy), rows)
        assert len(np.unique(wanted)) > 1
        for model in models:
            np.testing.assert_allclose(RESULTS[name](model, table), wanted, atol=1e-6, err_msg=name)


def test_each_table_of_a_list_keeps_its_own_order(tidy):
    first, second = regimes.BiclusTS(60, threshold=0.3, delta=0.03).fit([tidy, tidy.reverse()]).labels_
    assert first[0] != first[-1]
    np.testing.assert_array_equal(first, second[::-1])


@pytest.mark.parametrize("untidy", [newest_first, blocks_swapped, with_totals, long])
def test_values_given_for_a_table_map_onto_the_recording(untidy, tidy):
    table, rows = untidy(tidy)
    np.testing.assert_array_equal(input_rows(table, as_recordings(table)).to_recording(rows), np.arange(N_ROWS))


def test_any_row_of_a_long_table_can_carry_the_value_for_its_time(tidy):
    table, rows = long(tidy)
    marked = np.where(table["sensor"] == "tilt", rows, -1)
    mapped = input_rows(table, as_recordings(table)).to_recording(marked, unknown=-1)
    np.testing.assert_array_equal(mapped, np.arange(N_ROWS))


def test_the_order_of_a_newest_first_table_does_not_grow_with_its_rows(tidy):
    assert len(pickle.dumps(input_rows(tidy.reverse(), as_recordings(tidy.reverse())))) < 1000
