"""Ways to describe a segment other than by its distribution: its mean, spectrum, ARMA model or polynomial fit."""

from functools import partial

import numpy as np

from regimes.biclusts.biclustering.coherence import Described
from regimes.engine.passes import Chunk, block_sums
from regimes.engine.rows import Rows
from regimes.engine.scaling import Scaling
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.kernels import kernel

_DEGREE = 2
_LAGS = 16
_AR_ORDER, _LONG_AR_ORDER = 2, 8


def describe(description: str, recording: Rows, scaling: Scaling, edges: Ints) -> Described:
    """The segments between `edges`, as vectors whose squared distance suits the description."""
    degree = _DEGREE if description == "polynomial" else 0
    sums = block_sums(recording, edges, partial(_legendre_sums, scaling, edges, degree))
    counts = np.ascontiguousarray(sums[:, :, 0, 0])
    gram = sums[..., :-1] + 1e-6 * np.maximum(counts, 1)[..., None, None] * np.diag(np.arange(degree + 1) > 0)
    gram[counts == 0] = np.eye(degree + 1)
    coefficients = np.linalg.solve(gram, sums[..., -1:])[..., 0]
    if description in ("mean", "polynomial"):
        return Described(coefficients, counts)
    job = partial(_lag_sums, scaling, edges, np.ascontiguousarray(coefficients[..., 0]))
    products, pairs = np.moveaxis(block_sums(recording, edges, job, history=_LAGS), 2, 0)
    # Shrinking by the share of pairs that fit in the segment keeps the sequence positive definite.
    covariances = (
        products / np.maximum(pairs, 1) * np.maximum(1 - np.arange(_LAGS + 1) / np.diff(edges)[:, None, None], 0)
    )
    correlations = covariances / np.maximum(covariances[..., :1], 1e-12)
    correlations[..., 0] = 1
    vectors = _root_spectrum(correlations) if description == "spectrum" else _arma(correlations)
    return Described(np.ascontiguousarray(vectors), counts)


def _root_spectrum(correlations: Floats) -> Floats:
    """The root of each band's share of the power, so that distances are Hellinger distances between spectra."""
    lags = np.arange(_LAGS + 1)
    waves = np.cos(np.outer(lags, (np.arange(_LAGS) + 0.5) * np.pi / _LAGS))
    power = np.maximum((correlations * np.where(lags, 2, 1) * (1 - lags / (_LAGS + 1))) @ waves, 0)
    return np.asarray(np.sqrt(power / power.sum(-1, keepdims=True) / 2))


def _arma(correlations: Floats) -> Floats:
    """ARMA(2, 1) coefficients by Hannan and Rissanen's two regressions, on the autocorrelations."""
    lags = np.arange(_LONG_AR_ORDER)
    toeplitz = correlations[..., np.abs(lags[:, None] - lags)] + 1e-3 * np.eye(_LONG_AR_ORDER)
    ahead = correlations[..., 1 : _LONG_AR_ORDER + 1]
    long_ar = np.linalg.solve(toeplitz, ahead[..., None])[..., 0]
    noise = np.clip(1 - (long_ar * ahead).sum(-1), 1e-3, 1)
    # Regress on the last two values and the last innovation, which only the newer of those values contains.
    gram = np.zeros((*noise.shape, _AR_ORDER + 1, _AR_ORDER + 1))
    gram[..., :-1, :-1] = toeplitz[..., :_AR_ORDER, :_AR_ORDER]
    gram[..., 0, -1] = gram[..., -1, 0] = gram[..., -1, -1] = noise
    target = np.concatenate([ahead[..., :_AR_ORDER], (noise * long_ar[..., 0])[..., None]], axis=-1)
    # In white noise the AR and MA parts cancel at any size: the ridge picks zero.
    return np.asarray(np.linalg.solve(gram + 0.05 * np.eye(_AR_ORDER + 1), target[..., None])[..., 0])


def _owners(edges: Ints, chunk: Chunk) -> Ints:
    return np.searchsorted(edges, chunk.start + chunk.edges[:-1], side="right") - 1


def _legendre_sums(scaling: Scaling, edges: Ints, degree: int, values: Floats, chunk: Chunk) -> Floats:
    """Blocks × channels × the normal equations of a fit by polynomials that are orthonormal over each segment."""
    owners = np.repeat(_owners(edges, chunk), np.diff(chunk.edges))
    place = (chunk.start + np.arange(len(values)) + 0.5 - edges[owners]) / (edges[owners + 1] - edges[owners])
    curves = np.polynomial.legendre.legvander(2 * place - 1, degree).T * np.sqrt(2 * np.arange(degree + 1) + 1)[:, None]
    scaled = scaling.apply(values)
    seen, scaled = np.isfinite(scaled), np.nan_to_num(scaled)
    rows = [
        [np.add.reduceat(terms, chunk.edges[:-1], axis=1) for terms in (*(seen * (a * b) for b in curves), scaled * a)]
        for a in curves
    ]
    return np.array(rows).transpose(3, 2, 0, 1)


def _lag_sums(scaling: Scaling, edges: Ints, means: Floats, values: Floats, chunk: Chunk) -> Floats:
    owners = _owners(edges, chunk)
    return _lag_products(scaling.apply(values), chunk.edges, edges[owners] - chunk.start, means[owners])


@kernel
def _lag_products(scaled: Floats, edges: Ints, segment_starts: Ints, means: Floats) -> Floats:
    """Blocks × channels × (sum, count) × lags of centred products whose two rows lie in one segment."""
    sums = np.zeros((edges.size - 1, len(scaled), 2, _LAGS + 1))
    for block in range(edges.size - 1):
        for channel in range(len(scaled)):
            for lag in range(_LAGS + 1):
                first, stop = max(edges[block], segment_starts[block] + lag), edges[block + 1]
                now, then = scaled[channel, first:stop], scaled[channel, first - lag :]
                mean, total, count = means[block, channel], 0.0, 0.0
                for i in range(now.size):
                    product = (now[i] - mean) * (then[i] - mean)
                    total += product if product == product else 0.0
                    count += 1.0 if product == product else 0.0
                sums[block, channel, 0, lag], sums[block, channel, 1, lag] = total, count
    return sums
