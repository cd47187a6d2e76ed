"""Files that the first release wrote, migrated into the state model."""

from pathlib import Path

import numpy as np
import pytest

import regimes

KEPT = Path(__file__).parent / "kept" / "v1"


@pytest.fixture(params=["rhythms", "subsets", "misnumbered"])
def kept(request):
    with np.load(KEPT / "finders.npz") as arrays:
        own = [arrays[f"{request.param} {part}"] for part in ("rows", "labels", "episodes")]
    return regimes.load(KEPT / f"RegimeFinder-{request.param}.regimes"), *own


def test_it_opens_whole_and_labels_new_rows_as_the_release_did(kept):
    model, rows, labels, episodes = kept
    np.testing.assert_array_equal(model.episodes_.select("regime", "start", "stop").to_numpy(), episodes)
    assert np.mean((model.predict(rows) == labels)[labels >= 0]) >= 0.97


def test_it_can_be_saved_watched_and_recut(kept, tmp_path):
    model, rows, labels, _ = kept
    model.save(tmp_path / "again.regimes")
    again = regimes.load(tmp_path / "again.regimes")
    np.testing.assert_array_equal(again.predict(rows), model.predict(rows))
    entered = {event.regime for event in again.monitor().update(rows) if event.kind == "regime"}
    assert entered >= set(labels[:-500]) - {-1}
    for count in (1, 2, again.max_regimes_):
        assert len(again.recut(count).regimes_) == count
        assert again.predict(rows).max() < count


def test_names_and_merges_stay():
    model = regimes.load(KEPT / "RegimeFinder-rhythms.regimes")
    assert [regime.name for regime in model.regimes_] == ["slow", None]
    assert model.naming_.targets == (0, 1, 1)


def test_misnumbered_regimes_get_their_own_channels_back():
    truth = regimes.simulate.planted(6, 5, 300, seed=1, one_off_share=0)
    model = regimes.load(KEPT / "RegimeFinder-misnumbered.regimes")
    # The release had cut the last planted regime in two.
    for planted, own in enumerate(truth.channels[:4]):
        assert set(
            model.regimes_[np.bincount(model.labels_[truth.labels == planted] + 1).argmax() - 1].channels
        ) == set(own)
