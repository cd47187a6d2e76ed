"""What the finder measures in each block of rows: the distribution of each channel's values and of its views.

A view smooths a channel over some rows (its dilation) and takes the slope and the bend, squashed into (-1, 1).
Low powers and products of these say how lively, how fast and how lopsided the channel moves, whatever its phase.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from regimes.engine.passes import Chunk
from regimes.engine.scaling import FAR_SCORE, RankScaling
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.kernels import kernel

VALUE_WIDTH = 14
"""A count, the count of values far out of range, 8 moments of the value and 4 of its rank."""
VIEW_WIDTH = 19
"""A count, and 18 moments of the slope and the bend."""
PAIR_WIDTH = 2
"""A count, and the product of two channels' slopes."""


@dataclass(frozen=True, eq=False)
class ViewEncoder:
    """Turns the values of a chunk into blocks × totals, which add up."""

    ranks: RankScaling
    positions: Floats
    """At each knot of `ranks`, its place from -1 to 1 in the channel's usual range."""
    dilations: Ints
    sizes: Floats
    """Channels × dilations × 2: the slope and the bend that count as large."""
    pairs: Ints
    """Pairs × 2: the channels whose coupling is measured."""
    copies: Ints
    """Channels that repeat others, perhaps in other units."""
    originals: Ints

    @property
    def history(self) -> int:
        return reach_of(self.dilations)

    @property
    def ahead(self) -> int:
        return self.history

    @property
    def n_channels(self) -> int:
        return len(self.sizes)

    def narrowed(self, widest: int) -> Self:
        """Without the views of a dilation above `widest`."""
        count = np.count_nonzero(self.dilations <= widest)
        return replace(self, dilations=self.dilations[:count], sizes=self.sizes[:, :count].copy())

    def __call__(self, values: Floats, chunk: Chunk) -> Floats:
        scores = self.ranks.apply(values)
        places = RankScaling(self.ranks.knots, self.positions).apply(values)
        n_blocks, n_views = len(chunk.edges) - 1, len(self.dilations)
        own = np.zeros((self.n_channels, n_blocks, VALUE_WIDTH + n_views * VIEW_WIDTH), dtype=np.float32)
        shared = np.zeros((len(self.pairs), n_blocks, n_views * PAIR_WIDTH), dtype=np.float32)
        stretches = np.concatenate([[0], chunk.gaps, [len(values)]]).astype(np.int64)
        _add_values(scores, places, chunk.edges, FAR_SCORE, own)
        views = np.zeros((2, self.n_channels, 3, len(values)), dtype=np.float32)
        for index, dilation in enumerate(self.dilations):
            now, before = views[index % 2], views[1 - index % 2]
            slopes_and_bends(scores, stretches, dilation, now)
            _add_views(now, before, scores, self.sizes[:, index], chunk.edges, own, VALUE_WIDTH + index * VIEW_WIDTH)
            if len(self.pairs):
                _add_pairs(now, self.pairs, chunk.edges, shared, index * PAIR_WIDTH)
        return np.hstack([part.swapaxes(0, 1).reshape(n_blocks, -1) for part in (own, shared)])

    @cached_property
    def layout(self) -> "FeatureLayout":
        n_views = len(self.dilations)
        widths = [VALUE_WIDTH, *[VIEW_WIDTH] * n_views] * self.n_channels + [PAIR_WIDTH] * n_views * len(self.pairs)
        starts = np.cumsum([0, *widths])
        groups = np.repeat(
            np.arange(self.n_channels + len(self.pairs)), [1 + n_views] * self.n_channels + [n_views] * len(self.pairs)
        )
        views = np.array([*range(-1, n_views)] * self.n_channels + [*range(n_views)] * len(self.pairs))
        sums = np.concatenate([np.arange(start + 1, stop) for start, stop in pairwise(starts)])
        part = np.searchsorted(starts, sums, side="right") - 1
        return FeatureLayout(sums, starts[part], groups[part], views[part], sums - starts[part] - 1)


@dataclass(frozen=True, eq=False)
class FeatureLayout:
    """Where each feature lies among the totals, and what it measures."""

    sums: Ints
    counts: Ints
    groups: Ints
    """Its channel; or, for a coupling, the number of channels plus its pair."""
    views: Ints
    """Its place among the dilations, or -1 for the value."""
    moments: Ints

    @cached_property
    def starts(self) -> Ints:
        """The first feature of each group. A channel's is its share of values far out of range."""
        return np.flatnonzero(np.diff(self.groups, prepend=-1))

    def by_group(self, features: Floats) -> Floats:
        """… × features, added up to … × groups."""
        return np.add.reduceat(features, self.starts, axis=-1)

    def means(self, totals: Floats) -> Floats:
        """Blocks × features; NaN where nothing was observed."""
        return _ratios(np.ascontiguousarray(totals, dtype=np.float32), self.sums, self.counts)


def reach_of(dilations: Ints) -> int:
    """How many rows to either side a row's views depend on."""
    return int(dilations[-1] + (dilations[-1] + 1) // 2)


@kernel
def _ratios(totals: Floats, sums: Ints, counts: Ints) -> Floats:
    means = np.empty((len(totals), len(sums)), dtype=np.float32)
    for block in range(len(totals)):
        row, out = totals[block], means[block]
        for feature in range(len(sums)):
            out[feature] = row[np.uint64(sums[feature])] / row[np.uint64(counts[feature])]
    return means


@kernel
def slopes_and_bends(scores: Floats, stretches: Ints, dilation: int, views: Floats) -> None:
    """Fill channels × (slope, bend, whether they are known) × rows. Missing values are left out of each average."""
    reach, zero, one = dilation + dilation // 2, np.float32(0), np.float32(1)
    room = scores.shape[1] + 3 * dilation + 1
    work = np.empty((4, room), dtype=np.float32)
    for channel in range(len(scores)):
        for part in range(len(stretches) - 1):
            start, stop = stretches[part], stretches[part + 1]
            n = stop - start
            span = n + 3 * dilation + 1
            total, count, next_total, next_count = work[0], work[1], work[2], work[3]
            for i in range(reach):
                total[i] = count[i] = zero
            for i in range(reach + n, span):
                total[i] = count[i] = zero
            row, first, second = scores[channel, start:stop], total[reach:], count[reach:]
            for i in range(n):
                known = row[i] == row[i]
                first[i], second[i] = row[i] if known else zero, one if known else zero
            width = 1
            while width < dilation:
                span -= width
                first, second = total[width:], count[width:]
                for i in range(span):
                    next_total[i] = total[i] + first[i]
                for i in range(span):
                    next_count[i] = count[i] + second[i]
                total, count, next_total, next_count = next_total, next_count, total, count
                width *= 2
            for i in range(span):
                total[i] /= count[i]
            first, second = total[dilation:], total[2 * dilation :]
            slopes, bends, flags = views[channel, 0, start:], views[channel, 1, start:], views[channel, 2, start:]
            for i in range(n):
                bend = second[i] - first[i] - first[i] + total[i]
                known = bend == bend
                slopes[i] = second[i] - total[i] if known else zero
                bends[i], flags[i] = bend if known else zero, one if known else zero


@kernel
def _add_values(scores: Floats, places: Floats, edges: Ints, far_score: float, totals: Floats) -> None:
    zero, one, two = np.float32(0), np.float32(1), np.float32(2)
    far, third = np.float32(far_score - 1e-3), np.float32(1 / far_score)
    for channel in range(len(scores)):
        for block in range(len(edges) - 1):
            start, stop = edges[block], edges[block + 1]
            zs, us = scores[channel, start:stop], places[channel, start:stop]
            n = beyond = v1 = v2 = v3 = v4 = v5 = v6 = v7 = v8 = r1 = r2 = r3 = r4 = zero
            for i in range(stop - start):
                known = zs[i] == zs[i]
                w, z, u = one if known else zero, zs[i] if known else zero, us[i] if known else zero
                # Chebyshev polynomials of an S-shaped map are nearly cosines of the place.
                t1 = u * (np.float32(1.5) - np.float32(0.5) * u * u)
                t2 = two * t1 * t1 - w
                t3, t4 = two * t1 * t2 - t1, two * t2 * t2 - w
                n, beyond = n + w, beyond + (one if abs(z) > far else zero)
                v1, v2, v3, v4 = v1 + t1, v2 + t2, v3 + t3, v4 + t4
                v5, v6 = v5 + (two * t2 * t3 - t1), v6 + (two * t3 * t3 - w)
                v7, v8 = v7 + (two * t3 * t4 - t1), v8 + (two * t4 * t4 - w)
                q = z * third
                q1 = q * (np.float32(1.5) - np.float32(0.5) * q * q)
                q2 = two * q1 * q1 - w
                r1, r2, r3, r4 = r1 + q1, r2 + q2, r3 + (two * q1 * q2 - q1), r4 + (two * q2 * q2 - w)
            out = totals[channel, block]
            for at, total in enumerate((n, beyond, v1, v2, v3, v4, v5, v6, v7, v8, r1, r2, r3, r4)):
                out[at] = total


@kernel
def _add_views(
    now: Floats, before: Floats, scores: Floats, sizes: Floats, edges: Ints, totals: Floats, at: int
) -> None:
    """Squash the views in `now`, and add up their moments. `before` holds those of the last dilation."""
    zero, one, two = np.float32(0), np.float32(1), np.float32(2)
    for channel in range(len(scores)):
        for kind in range(2):
            view, size = now[channel, kind], np.float32(sizes[channel, kind] ** 2)
            for i in range(len(view)):
                view[i] /= np.sqrt(view[i] * view[i] + size)
        for block in range(len(edges) - 1):
            start, stop = edges[block], edges[block + 1]
            slopes, bends, flags = now[channel, 0, start:], now[channel, 1, start:], now[channel, 2, start:]
            finer_slopes, finer_bends = before[channel, 0, start:], before[channel, 1, start:]
            zs = scores[channel, start:]
            n = a1 = a2 = a3 = a4 = c1 = c2 = c3 = c4 = ac = aac = acc = zero
            for i in range(stop - start):
                a, c, w = slopes[i], bends[i], flags[i]
                aa, cc = two * a * a - w, two * c * c - w
                n, ac, aac, acc = n + w, ac + two * a * c, aac + aa * c, acc + a * cc
                a1, a2, a3, a4 = a1 + a, a2 + aa, a3 + (two * a * aa - a), a4 + (two * aa * aa - w)
                c1, c2, c3, c4 = c1 + c, c2 + cc, c3 + (two * c * cc - c), c4 + (two * cc * cc - w)
            av = cv = aav = ccv = a_a = c_c = aa_aa = zero
            for i in range(stop - start):
                a, c, w, z, finer = slopes[i], bends[i], flags[i], zs[i], finer_slopes[i]
                v = z / np.sqrt(z * z + one) if z == z else zero
                aa, cc = two * a * a - w, two * c * c - w
                av, cv, aav, ccv = av + a * v, cv + c * v, aav + aa * v, ccv + cc * v
                a_a, c_c, aa_aa = a_a + a * finer, c_c + c * finer_bends[i], aa_aa + two * aa * finer * finer
            out = totals[channel, block, at:]
            for place, total in enumerate((n, a1, a2, a3, a4, c1, c2, c3, c4, ac, aac, acc)):
                out[place] = total
            for place, total in enumerate((av, cv, aav, ccv, a_a, c_c, aa_aa)):
                out[12 + place] = total


@kernel
def _add_pairs(views: Floats, pairs: Ints, edges: Ints, totals: Floats, at: int) -> None:
    for pair in range(len(pairs)):
        first, second = views[pairs[pair, 0]], views[pairs[pair, 1]]
        for block in range(len(edges) - 1):
            start = edges[block]
            a, b, a_known, b_known = first[0, start:], second[0, start:], first[2, start:], second[2, start:]
            n = ab = np.float32(0)
            for i in range(edges[block + 1] - start):
                n, ab = n + a_known[i] * b_known[i], ab + a[i] * b[i]
            totals[pair, block, at], totals[pair, block, at + 1] = n, 4 * ab
