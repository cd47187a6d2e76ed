"""Slow, literal versions of the classical algorithms."""

from itertools import combinations

import numpy as np


def squared_residues(matrix, rows, columns, shown_rows=None, shown_columns=None):
    """Cheng and Church's residues of the shown cells, against the means of the block."""
    shown_rows = rows if shown_rows is None else shown_rows
    shown_columns = columns if shown_columns is None else shown_columns
    row_means = matrix[np.ix_(shown_rows, columns)].mean(1, keepdims=True)
    column_means = matrix[np.ix_(rows, shown_columns)].mean(0)
    overall = matrix[np.ix_(rows, columns)].mean()
    return (matrix[np.ix_(shown_rows, shown_columns)] - row_means - column_means + overall) ** 2


def first_cheng_church(matrix, delta, alpha):
    every_row, every_column = list(range(len(matrix))), list(range(matrix.shape[1]))
    rows, columns = every_row.copy(), every_column.copy()

    def squares(**shown):
        return squared_residues(matrix, rows, columns, **shown)

    while squares().mean() > delta:
        size = (len(rows), len(columns))
        if len(rows) > 100:
            rows = list(np.array(rows)[squares().mean(1) <= alpha * squares().mean()])
        if len(columns) > 100:
            columns = list(np.array(columns)[squares().mean(0) <= alpha * squares().mean()])
        if size == (len(rows), len(columns)):
            break
    while squares().mean() > delta:
        by_row, by_column = squares().mean(1), squares().mean(0)
        if by_row.max() >= by_column.max():
            del rows[by_row.argmax()]
        else:
            del columns[by_column.argmax()]
    while True:
        size = (len(rows), len(columns))
        columns = sorted({*columns, *np.flatnonzero(squares(shown_columns=every_column).mean(0) <= squares().mean())})
        rows = sorted({*rows, *np.flatnonzero(squares(shown_rows=every_row).mean(1) <= squares().mean())})
        if size == (len(rows), len(columns)):
            return rows, columns


def maximal_blocks(ones, min_rows, min_columns):
    blocks = set()
    for width in range(min_columns, ones.shape[1] + 1):
        for columns in combinations(range(ones.shape[1]), width):
            rows = np.flatnonzero(ones[:, columns].all(1))
            if len(rows) >= min_rows and ones[rows].all(0).sum() == width:
                blocks.add((tuple(rows), columns))
    return blocks


def best_motif_size(states, sd, fewest_samples):
    """The cells of the largest motif among all sets of `sd + 1` samples. `states` is samples × features."""
    sizes = []
    for drawn in combinations(states.tolist(), sd + 1):
        features = [f for f, state in enumerate(drawn[0]) if state and all(sample[f] == state for sample in drawn)]
        samples = [sample for sample in states.tolist() if all(sample[f] == drawn[0][f] for f in features)]
        if len(features) > 1 and len(samples) >= fewest_samples:
            sizes.append(len(features) * len(samples))
    return max(sizes)
