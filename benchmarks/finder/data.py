"""The labelled collections, and what the best peer scores on each."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

BEST_PEER_AND_GOAL = {
    "mocap": (0.79, 0.87),
    "mocap_full": (0.62, 0.85),
    "actrectut": (0.80, 0.87),
    "hapt": (0.52, 0.78),
    "sleep": (0.48, 0.55),
    "occupancy": (0.43, 0.55),
    "skab": (0.62, 0.65),
    "tssb": (0.75, 0.78),
    "utsa": (0.83, 0.85),
}


class Series(NamedTuple):
    collection: str
    name: str
    place: int
    """Among the series of its collection."""
    values: NDArray[np.float64]
    labels: NDArray[np.int64]


def is_left_out(peer: str, series: Series) -> bool:
    """CLaP takes minutes for each series of hapt, so it gets the first four."""
    return peer == "CLaP" and series.collection == "hapt" and series.place >= 4


def labelled(data: Path) -> Iterator[Series]:
    for collection in BEST_PEER_AND_GOAL:
        for place, path in enumerate(sorted((data / "labelled" / collection).glob("*.npz"))):
            with np.load(path) as stored:
                yield Series(
                    collection, path.stem, place, stored["X"].astype(np.float64), stored["labels"].astype(np.int64)
                )
