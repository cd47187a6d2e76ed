"""Each method finds blocks planted under its own model, in shuffled rows and columns."""

import numpy as np
import pytest

from regimes.classical import Bimax, ChengChurch, Plaid, Quest, XMotifs

pytestmark = pytest.mark.parametrize("seed", range(3))


def overlap(model, matrix, planted, rng):
    """The worst Jaccard index, over the planted blocks, of the cells of the best match."""
    rows, columns = rng.permutation(len(matrix)), rng.permutation(matrix.shape[1])
    found = [np.outer(*flags) for flags in zip(*model.fit(matrix[rows][:, columns]).biclusters_, strict=True)]
    scores = []
    for block in planted:
        truth = np.zeros(matrix.shape, dtype=bool)
        truth[block] = True
        truth = truth[rows][:, columns]
        scores.append(max(((cells & truth).sum() / (cells | truth).sum() for cells in found), default=0))
    return min(scores)


@pytest.mark.parametrize("missing", [0, 0.03])
def test_cheng_church_finds_additive_blocks(seed, missing):
    rng, scores = np.random.default_rng(seed), []
    planted = [np.s_[:120, :14], np.s_[120:200, 8:]]
    for _ in range(12):
        matrix = rng.uniform(-10, 10, (300, 20))
        for block in planted:
            height, width = matrix[block].shape
            matrix[block] = rng.normal(size=(height, 1)) + rng.normal(size=width) + rng.normal(0, 0.05, (height, width))
        matrix[rng.random(matrix.shape) < missing] = np.nan
        scores.append(overlap(ChengChurch(0.01, scaling="none", max_regimes=2), matrix, planted, rng))
    # Deletion is greedy, and loses some of a block's rows before it has dropped the last foreign column.
    assert np.median(scores) > 0.85


def test_cheng_church_finds_a_steady_block_in_channels_of_any_unit(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(1000, 12))
    matrix[:300, :8] = rng.normal(size=8)
    assert overlap(ChengChurch(1e-5), matrix * 10 ** rng.uniform(-3, 3, 12), [np.s_[:300, :8]], rng) == 1


def test_xmotifs_finds_rows_that_keep_a_state(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(10, size=(200, 20))
    planted = [np.s_[:60, :14], np.s_[60:100, 6:]]
    for block in planted:
        matrix[block] = rng.integers(10, size=(len(matrix[block]), 1))
    assert overlap(XMotifs(), matrix, planted, rng) == 1


def test_quest_finds_columns_that_keep_a_state(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(10, size=(400, 20))
    planted = [np.s_[:260, :8], np.s_[260:360, 10:16]]
    for block in planted:
        matrix[block] = rng.integers(10, size=matrix[block].shape[1])
    assert overlap(Quest(), matrix, planted, rng) == 1


def test_quest_discretises_by_itself(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.uniform(size=(600, 10))
    matrix[:400, :5] = rng.normal([0.17, 0.83, 0.45, 0.26, 0.64], 0.001, (400, 5))
    assert overlap(Quest(), matrix * np.arange(1, 11), [np.s_[:400, :5]], rng) > 0.99


@pytest.mark.parametrize("missing", [0, 0.03])
def test_plaid_finds_overlapping_layers(seed, missing):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(0, 0.5, (300, 40)) + rng.normal(size=(300, 1)) + rng.normal(size=40)
    planted = [np.s_[:60, :10], np.s_[50:90, 8:16]]
    for block, level in zip(planted, (8, 5), strict=True):
        height, width = matrix[block].shape
        matrix[block] += level + rng.normal(0, 0.5, (height, 1)) + rng.normal(0, 0.5, width)
    matrix[rng.random(matrix.shape) < missing] = np.nan
    model = Plaid(scaling="none")
    assert overlap(model, matrix, planted, rng) > 0.95
    assert len(model.regimes_) == 2


def test_plaid_finds_a_layer_with_no_settings(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(200, 50))
    matrix[:20, :10] += 5
    assert overlap(Plaid(), matrix, [np.s_[:20, :10]], rng) > 0.9


def test_plaid_with_a_background_of_channels_finds_a_layer_across_them_all(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(400, 6))
    matrix[:80] += 8
    assert overlap(Plaid(background="channels", scaling="none"), matrix, [np.s_[:80]], rng) > 0.95


@pytest.mark.parametrize("continuous", [False, True])
def test_bimax_finds_overlapping_blocks_of_ones(seed, continuous):
    rng = np.random.default_rng(seed)
    matrix = (rng.random((400, 60)) < 0.1).astype(float)
    planted = [np.s_[:60, :12], np.s_[50:100, 10:20]]
    for block in planted:
        matrix[block] = 1
    if continuous:
        matrix = 10 * matrix + rng.normal(size=matrix.shape)
    assert overlap(Bimax(30, 8, quantile=0.6), matrix, planted, rng) > 0.95
