"""The labelled collections, and what the best peer scores on each."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

BODIES_AND_SIGNALS = {
    "mocap": 0.79,
    "mocap_full": 0.62,
    "actrectut": 0.80,
    "hapt": 0.52,
    "sleep": 0.48,
    "occupancy": 0.43,
    "skab": 0.62,
    "tssb": 0.75,
    "utsa": 0.83,
}
PLANTS_AND_WELLS = {
    "chest": 0.40,
    "cmapss": 1.00,
    "facies": 0.26,
    "genesis": 0.51,
    "gesture": 0.24,
    "steel": 0.30,
    "tep": 0.09,
}
BEST_PEER = BODIES_AND_SIGNALS | PLANTS_AND_WELLS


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
    for collection in BEST_PEER:
        for place, path in enumerate(sorted((data / "labelled" / collection).glob("*.npz"))):
            with np.load(path) as stored:
                yield Series(
                    collection, path.stem, place, stored["X"].astype(np.float64), stored["labels"].astype(np.int64)
                )
