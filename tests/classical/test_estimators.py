import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from classical.classical_twins import maximal_blocks
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score, consensus_score

from regimes import Recording, RegimesError
from regimes.classical import Bimax, ChengChurch, Plaid, Quest, XMotifs
from regimes.cli.main import run
from regimes.engine.source import RowSource
from regimes.models.classical.estimators import METHODS
from regimes.results.regime import Episode, Episodes

MODELS = [ChengChurch(), XMotifs(levels=3, sd=2), Plaid(), Bimax(), Quest(levels=3, sd=2)]
every_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: model.method)


@pytest.fixture
def matrix():
    """Rows 100 to 160 are high and steady in the first four of twelve columns."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 12))
    values[100:160, :4] = 8 + rng.normal(0, 0.1, (60, 4))
    return values


@every_model
def test_indicators_follow_the_users_columns_past_a_constant_one(model, matrix):
    plain = clone(model).fit(matrix)
    padded = np.insert(matrix, 1, 7.0, axis=1)
    model = clone(model).fit(padded)
    assert len(model.regimes_) > 0
    np.testing.assert_array_equal(model.rows_, plain.rows_)
    np.testing.assert_array_equal(model.columns_, np.insert(plain.columns_, 1, False, axis=1))
    np.testing.assert_array_equal(model.get_submatrix(0, padded), padded[np.ix_(*model.get_indices(0))])
    assert [regime.n_rows for regime in model.regimes_] == model.rows_.sum(1).tolist()


@every_model
def test_a_seed_repeats_a_fit_and_the_input_is_untouched(model, matrix):
    given = np.asfortranarray(matrix)
    first, second = clone(model).fit(given), pickle.loads(pickle.dumps(clone(model).fit(matrix)))
    assert first.regimes_ == second.regimes_
    assert consensus_score(first.biclusters_, second.biclusters_) == 1
    np.testing.assert_array_equal(given, matrix)


def test_another_seed_draws_other_motifs(matrix):
    assert len({Quest(levels=3, sd=2, random_state=seed).fit(matrix).regimes_ for seed in range(3)}) > 1


@every_model
def test_rows_and_channels_without_values_join_no_regime(model, matrix):
    matrix[120:125] = np.nan
    matrix[3:, 11] = np.nan
    model = clone(model).fit(matrix)
    assert len(model.regimes_) > 0
    assert (model.labels_[120:125] == -1).all()
    assert not any(np.isnan(model.get_submatrix(i, matrix)).any() for i in range(len(model.regimes_)))


@every_model
def test_gaps_and_recordings_end_episodes_and_change_no_block(model, matrix):
    whole = clone(model).fit(matrix)
    parts = [Recording(matrix[:130], gaps=[110]), Recording(matrix[130:])]
    model = clone(model).fit(parts)
    np.testing.assert_array_equal(model.rows_, whole.rows_)
    np.testing.assert_array_equal(np.concatenate(model.labels_), whole.labels_)
    np.testing.assert_array_equal(model.get_submatrix(0, parts), whole.get_submatrix(0, matrix))
    first = [episode for regime in model.regimes_ for episode in regime.episodes if episode.recording == 0]
    assert all(stop <= 130 and not start < 110 < stop for start, stop in first)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_indicators_follow_a_table_that_is_out_of_time_order(frame, matrix):
    time = np.datetime64("2024-01-01T00:00:00.000") + np.arange(300) * np.timedelta64(1, "s")
    columns = {"time": time, "who": np.array(["a"] * 300), **{f"c{j}": matrix[:, j] for j in range(12)}}
    table = frame({name: values[::-1].copy() for name, values in columns.items()})
    model = Plaid(scaling="none").fit(table)
    assert model.regimes_[0].episodes == [(100, 160)]
    rows, chosen = model.get_indices(0)
    assert (rows.tolist(), chosen.tolist()) == (list(range(140, 200)), [2, 3, 4, 5])
    np.testing.assert_array_equal(model.get_submatrix(0, table), matrix[159:99:-1, :4])


def test_traits_are_in_the_users_units(matrix):
    (regime,) = Plaid(scaling="zscore", max_regimes=1).fit(100 * matrix).regimes_
    for trait in regime.traits:
        level, *_, low, _, high = trait.description.split()
        assert level == "high,"
        assert 780 < float(low) < float(high) < 820


@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame, np.ndarray.tolist])
@pytest.mark.parametrize("density", [0.6, 1])
def test_bimax_keeps_a_column_of_ones(convert, density):
    ones = np.random.default_rng(0).random((12, 6)) < density
    ones[:, 2] = True
    model = Bimax(max_regimes=100).fit(convert(ones))
    found = {tuple(map(tuple, model.get_indices(i))) for i in range(len(model.regimes_))}
    assert found == maximal_blocks(ones, 2, 2)


@pytest.mark.parametrize("model", [ChengChurch(0.01, scaling="none"), Quest(sd=1, levels=2), Bimax()], ids=str)
def test_segment_means_give_whole_stays_where_rows_give_fragments(model):
    truth = np.repeat([0, 1] * 6, 200)
    levels = np.array([[4.0, 4, 0, 0], [0, 0, 4, 4]])
    values = levels[truth] + np.random.default_rng(0).normal(size=(2400, 4))
    on_means = clone(model).set_params(window=50, jump=25, threshold=0.5).fit(Recording(values, gaps=[100]))
    # The gap makes 13 segments, so Bimax's median leaves out one of the seven that are high.
    assert adjusted_rand_score(truth, on_means.labels_) > (0.75 if isinstance(model, Bimax) else 0.8)
    assert on_means.regimes_[0].episodes[0] == (0, 100)
    assert len(on_means.episodes_) <= 13
    assert len(clone(model).fit(values).episodes_) > 50


def test_nothing_found_gives_empty_results_and_a_note(matrix):
    model = Bimax(min_rows=1000).fit(matrix)
    assert (model.rows_.shape, model.columns_.shape, len(model.episodes_)) == ((0, 300), (0, 12), 0)
    assert "Lower min_rows" in model.finding_.notes[0]


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("shape", [(2, 2), (3, 2), (2, 5), (4, 200)])
def test_tiny_matrices(name, shape):
    model = METHODS[name]().fit(np.random.default_rng(0).normal(size=shape))
    assert model.rows_.shape == (len(model.regimes_), shape[0])
    assert (model.rows_.sum(1) >= 2).all()


def test_a_matrix_past_the_limit_is_refused_before_it_is_read():
    class Endless(RowSource):
        n_rows, n_channels = 10**8, 3

        def read(self, start, stop):
            raise AssertionError

        def select(self, columns):
            return self

    for model in METHODS.values():
        with pytest.raises(RegimesError, match=r"at most 50,000,000 values.*--segments"):
            model().fit(Recording(Endless()))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ChengChurch(alpha=0.5), "alpha must be a number of at least 1"),
        (ChengChurch(-1), "delta must be"),
        (Plaid(scaling="mimnax"), "Did you mean 'minmax'"),
        (Quest(levels=300), "levels must be a number from 2 to 255"),
        (XMotifs(random_state=-1), "random_state must be"),
        (Bimax(max_regimes=0), "max_regimes must be"),
    ],
)
def test_bad_settings_are_named(model, message, matrix):
    with pytest.raises(RegimesError, match=message):
        model.fit(matrix)


def test_one_channel_and_no_fit_are_refused(matrix):
    with pytest.raises(RegimesError, match="only one varies"):
        ChengChurch().fit(matrix[:, 0])
    with pytest.raises(NotFittedError):
        Quest().get_indices(0)


def test_episodes_act_as_a_sequence():
    episodes = Episodes.of([Episode(0, 3), Episode(3, 5, 0, 0.5), Episode(1, 2, 1)])
    assert episodes == [(0, 3), (3, 5), (1, 2)]
    assert episodes[1:] != episodes
    assert [(episode.recording, episode.confidence) for episode in episodes] == [(0, None), (0, 0.5), (1, None)]
    assert episodes.flags(0, 6).tolist() == [1, 1, 1, 1, 1, 0]


@pytest.fixture
def file(matrix, tmp_path):
    pl.DataFrame(matrix).write_csv(tmp_path / "matrix.csv")
    return str(tmp_path / "matrix.csv")


@every_model
def test_find_gives_the_estimators_result(model, matrix, file, tmp_path, capsys):
    options = ["--levels", "3", "--sd", "2"] if isinstance(model, XMotifs | Quest) else []
    assert run(["find", file, "--method", model.method, *options, "--json", "--out", str(tmp_path / "out")]) == 0
    expected = clone(model).fit(matrix)
    printed = json.loads(capsys.readouterr().out)["regimes"]
    assert [regime["episodes"] for regime in printed] == [np.array(r.episodes).tolist() for r in expected.regimes_]
    assert len(pl.read_csv(tmp_path / "out" / "episodes.csv")) == len(expected.episodes_)


def test_compare_measures_each_method(matrix, file, capsys):
    assert run(["compare", file, "--method", "bimax", "--method", "xmotifs", "--max-regimes", "2", "--json"]) == 0
    measured, _ = json.loads(capsys.readouterr().out)["methods"]
    model = Bimax(max_regimes=2).fit(matrix)
    assert measured["runs"] == len(model.episodes_)
    assert measured["mean_run_rows"] == pytest.approx(model.episodes_["rows"].mean())
    assert measured["mean_channels"] == model.columns_.sum(1).mean()
    assert measured["coverage"] == pytest.approx(model.rows_.any(0).mean())


def test_compare_goes_on_when_one_method_refuses(file, capsys):
    assert run(["compare", file, "--method", "biclusts", "--method", "plaid", "--window", "900"]) == 0
    header, refused, plaid = capsys.readouterr().out.splitlines()
    assert "coverage" in header
    assert "not run: A window of 900 rows" in refused
    assert plaid.startswith("plaid")
    assert run(["compare", file, "--method", "biclusts", "--window", "900"]) == 2
