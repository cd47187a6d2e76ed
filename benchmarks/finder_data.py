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
    values: NDArray[np.float64]
    labels: NDArray[np.int64]


def labelled(data: Path) -> Iterator[Series]:
    for collection in BEST_PEER_AND_GOAL:
        for path in sorted((data / "labelled" / collection).glob("*.npz")):
            with np.load(path) as stored:
                yield Series(collection, path.stem, stored["X"].astype(np.float64), stored["labels"].astype(np.int64))
