from itertools import islice

import numpy as np
import pytest
from classical.classical_twins import best_motif_size, first_cheng_church, maximal_blocks, squared_residues

from regimes.biclusterers.additive import Additive
from regimes.biclusterers.bimax import bimax
from regimes.biclusterers.cheng_church import cheng_church
from regimes.biclusterers.motifs import quest, xmotifs
from regimes.biclusterers.plaid import plaid
from regimes.biclusterers.states import binarise, discretise
from regimes.biclusterers.trimming import trimmed_scaling
from regimes.classical import Plaid


def cells(blocks):
    return {(tuple(block.rows), tuple(block.columns)) for block in blocks}


def test_effects_with_holes_are_the_least_squares_fit():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(30, 8)) + 3 * rng.normal(size=(30, 1)) + 3 * rng.normal(size=8)
    matrix[rng.random(matrix.shape) < 0.1] = np.nan
    rows, columns = np.nonzero(~np.isnan(matrix))
    design = np.hstack([np.eye(30)[rows], np.eye(8)[columns]])
    expected = matrix[rows, columns] - design @ np.linalg.lstsq(design, matrix[rows, columns])[0]
    by_column = matrix.T.copy()
    fit = Additive.fit(by_column, np.arange(30), np.arange(8))
    by_row, _ = fit.margins()
    fit.subtract()
    np.testing.assert_allclose(by_column.T[rows, columns], expected, atol=1e-3)
    np.testing.assert_allclose(by_row.misfit, np.bincount(rows, expected**2) / np.bincount(rows), atol=1e-3)


@pytest.mark.parametrize("shape", [(40, 12), (300, 10), (130, 120)])
@pytest.mark.parametrize(("delta", "alpha"), [(0.6, 1.2), (0.4, 1.0), (0.7, 3.0)])
def test_cheng_church_equals_its_twin(shape, delta, alpha):
    matrix = np.random.default_rng(1).standard_t(5, shape)
    block = next(cheng_church(matrix, delta, alpha))
    assert (list(block.rows), list(block.columns)) == first_cheng_church(matrix, delta, alpha)
    assert block.residue == pytest.approx(squared_residues(matrix, block.rows, block.columns).mean())


@pytest.mark.parametrize("shape", [(3000, 5), (400, 400)])
def test_cheng_church_blocks_are_disjoint_and_within_delta_past_the_batch_size(shape):
    matrix = np.random.default_rng(2).uniform(size=shape)
    blocks = list(islice(cheng_church(matrix, 0.04, alpha=5), 3))
    assert len(blocks) == 3
    assert np.bincount(np.concatenate([block.rows for block in blocks])).max() == 1
    assert all(squared_residues(matrix, block.rows, block.columns).mean() <= 0.04 for block in blocks)


def test_addition_enlarges_a_block_unless_switched_off():
    matrix = np.random.default_rng(3).normal(size=(400, 10))
    matrix[:200, :6] *= 0.01
    full, bare, as_in_r = (
        next(cheng_church(matrix, 0.01, 1.0, **settings))
        for settings in ({}, {"addition": False}, {"as_biclust": True})
    )
    assert set(bare.rows) < set(full.rows)
    assert cells([as_in_r]) == cells([bare])


def test_an_exactly_additive_matrix_is_one_block_at_delta_zero():
    rng = np.random.default_rng(4)
    (block,) = cheng_church(rng.normal(size=(50, 1)) + rng.normal(size=7), 0)
    assert (len(block.rows), len(block.columns)) == (50, 7)


@pytest.mark.parametrize("seed", range(60))
def test_bimax_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    ones = rng.random((rng.choice([1, 5, 12, 70]), rng.integers(1, 9))) < rng.choice([0.3, 0.6, 0.9])
    min_rows, min_columns = rng.integers(1, 5, size=2)
    found = bimax(ones, min_rows, min_columns)
    assert found.complete
    assert len(found.blocks) == len(cells(found.blocks))
    assert cells(found.blocks) == maximal_blocks(ones, min_rows, min_columns)


def test_bimax_on_a_wide_matrix_equals_brute_force():
    ones = np.random.default_rng(0).random((80, 6)) < 0.6
    assert {(columns, rows) for rows, columns in cells(bimax(ones.T, 2, 5).blocks)} == maximal_blocks(ones, 5, 2)


def test_bimax_keeps_the_largest_and_says_when_it_was_capped():
    ones = np.random.default_rng(0).random((60, 8)) < 0.6
    areas = sorted((len(rows) * len(columns) for rows, columns in maximal_blocks(ones, 2, 2)), reverse=True)
    assert [len(block.rows) * len(block.columns) for block in bimax(ones, keep=4).blocks] == areas[:4]
    capped = bimax(ones, max_blocks=10)
    assert (len(capped.blocks), capped.complete) == (10, False)


@pytest.mark.parametrize("seed", range(8))
def test_motifs_with_many_draws_equal_trying_every_set(seed):
    rng = np.random.default_rng(seed)
    states = rng.choice(np.arange(3, dtype=np.uint8), (7, 12), p=[0.1, 0.8, 0.1])
    expected = best_motif_size(states, 2, 0.5 * 7)
    by_rows = next(quest(states, rng, ns=7, nd=60, sd=2, alpha=0.5))
    by_columns = next(xmotifs(states.T, rng, ns=7, nd=60, sd=2, alpha=0.5))
    assert len(by_rows.columns) * len(by_rows.rows) == expected
    assert len(by_columns.rows) * len(by_columns.columns) == expected


def test_the_permutation_test_rejects_layers_in_noise():
    def runs_with_a_layer(shuffles):
        rngs = map(np.random.default_rng, range(40))
        return sum(any(plaid(rng.normal(size=(300, 6)), rng, shuffles=shuffles)) for rng in rngs)

    assert runs_with_a_layer(19) <= 5
    assert runs_with_a_layer(0) >= 30


def test_the_permutation_test_rejects_layers_in_noise_of_unlike_shapes():
    def noise(rng):
        return np.c_[rng.normal(size=(600, 4)), rng.exponential(size=(600, 3)) ** 2, rng.uniform(size=(600, 3))]

    assert sum(bool(Plaid().fit(noise(np.random.default_rng(seed))).regimes_) for seed in range(12)) <= 2


def test_back_fitting_removes_what_the_background_took_from_a_layer():
    def layers(back_fits):
        rng = np.random.default_rng(0)
        matrix = rng.normal(scale=0.3, size=(200, 30))
        matrix[:50, :10] += 10
        return list(islice(plaid(matrix, rng, back_fits=back_fits), 5))

    assert cells(layers(5)) == {(tuple(range(50)), tuple(range(10)))}
    assert len(layers(0)) > 1


def test_states_ignore_units_and_spikes():
    values = np.random.default_rng(0).uniform(size=(2000, 2))
    values[5] = np.nan
    spiked = values * [1e6, 1e-6] + [0, 3]
    spiked[0] = 1e12
    assert np.mean(discretise(spiked) == discretise(values)) > 0.98
    assert not discretise(values)[5].any()
    assert np.bincount(discretise(values**4, 4, "quantile")[:, 0])[1:] == pytest.approx([500] * 4, abs=1)


def test_shared_and_discrete_states_are_the_same_in_every_column():
    assert discretise(np.array([[0.0, 1], [2, 9], [4, 10]]), 2, "shared").tolist() == [[1, 1], [1, 2], [1, 2]]
    assert discretise(np.array([[1.0, 500], [2, 2]])).tolist() == [[1, 3], [2, 2]]


def test_high_values_lie_above_the_quantile_or_at_a_crowded_top():
    matrix = np.array([[1, 7, 3], [2, 7, 3], [3, 7, 3], [4, 0, 3], [np.nan, 7, 3]])
    assert binarise(matrix).T.tolist() == [[0, 0, 1, 1, 0], [1, 1, 1, 0, 1], [0, 0, 0, 0, 0]]


@pytest.mark.parametrize("share", [0.002, 0.3, 0.7])
def test_trimmed_scaling_is_linear_and_keeps_the_spread_beside_fillers(share):
    rng = np.random.default_rng(0)
    values = rng.normal(60, 5, (4000, 1))
    draw = rng.random(4000)
    values[draw < share], values[draw < share / 3] = 65535, -3276.8
    scaled = trimmed_scaling(values).apply(values)[0]
    real = draw >= share
    assert np.corrcoef(values[real, 0], scaled[real])[0, 1] > 0.9999
    assert scaled[real].std() > 0.04
    assert -1 <= scaled.min() < scaled[real].min() < scaled[real].max() < scaled.max() <= 2
