"""The formulas and the three algorithms of BiclusTS, written as slowly and literally as they are printed."""

import numpy as np


def kernel_matrix(centres, sigma):
    return np.array(
        [[np.sqrt(np.pi) * sigma * np.exp(-((c - k) ** 2) / (4 * sigma**2)) for k in centres] for c in centres]
    )


def mean_difference(a, b, centres, sigma):
    def mean_psi(sample):
        return np.array([np.mean(np.exp(-((sample[~np.isnan(sample)] - c) ** 2) / (2 * sigma**2))) for c in centres])

    return mean_psi(a) - mean_psi(b)


def lsdd(a, b, centres, sigma, ridge):
    big_h, h = kernel_matrix(centres, sigma), mean_difference(a, b, centres, sigma)
    theta = np.linalg.solve(big_h + ridge * np.eye(len(centres)), h)
    return 2 * h @ theta - theta @ big_h @ theta


def best_by_cross_validation(a, b, centres, sigmas, ridges):
    losses = {}
    for sigma in sigmas:
        big_h = kernel_matrix(centres, sigma)
        folds = [mean_difference(a[f::5], b[f::5], centres, sigma) for f in range(5)]
        for ridge in ridges:
            losses[sigma, ridge] = 0
            for f in range(5):
                training = np.mean(folds[:f] + folds[f + 1 :], axis=0)
                theta = np.linalg.solve(big_h + ridge * np.eye(len(centres)), training)
                losses[sigma, ridge] += theta @ big_h @ theta - 2 * theta @ folds[f]
    return min(losses, key=losses.get)


def scan(series, window, jump, shift, distance):
    starts = range(0, len(series) - window - shift + 1, jump)
    return np.array([distance(series[s : s + window], series[s + shift : s + shift + window]) for s in starts])


def peaks(scores, window, jump, threshold, first):
    d = (scores - scores.min()) / (scores.max() - scores.min())
    return {i * jump + window for i in range(first, len(d) - 1) if d[i - 1] <= d[i] >= d[i + 1] and d[i] >= threshold}


def divergences(vectors, weights, segments, channels):
    table = np.full((len(segments), len(channels)), np.nan)
    for column, j in enumerate(channels):
        if weights[segments, j].sum():
            union = sum(weights[i, j] * vectors[i, j] for i in segments) / weights[segments, j].sum()
            for row, i in enumerate(segments):
                if weights[i, j]:
                    table[row, column] = np.sum((vectors[i, j] - union) ** 2)
    return table


def incoherence(vectors, weights, segments, channels):
    return np.nanmean(divergences(vectors, weights, list(segments), list(channels)))


def deletion_steps(vectors, weights, segments, delta):
    segments, channels = list(segments), list(range(weights.shape[1]))
    steps = [(segments.copy(), channels.copy())]
    while incoherence(vectors, weights, segments, channels) > delta:
        table = divergences(vectors, weights, segments, channels)
        by_segment, by_channel = np.nanmean(table, 1), np.nanmean(table, 0)
        if by_channel.max() > by_segment.max():
            del channels[by_channel.argmax()]
        else:
            del segments[by_segment.argmax()]
        steps.append((segments.copy(), channels.copy()))
    return steps


def biclusters(vectors, weights, delta, k):
    free, found = list(range(len(weights))), []
    while len(found) < k and free:
        segments, channels = deletion_steps(vectors, weights, free, delta)[-1]
        if len(segments) < 2:
            break
        found.append((segments, channels))
        free = [i for i in free if i not in segments]
    return found
