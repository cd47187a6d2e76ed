"""How well a fitted model carries over: to a person's other session, and to behaviour that it has not seen."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.finder.data import labelled
from benchmarks.timing import show
from regimes import metrics

EPISODE = 800
ROWS = np.arange(EPISODE)


def sessions(make: Callable[[], Any], folder: Path) -> None:
    """The files of hapt come in pairs, two sessions of one person. Each is labelled by the other's model."""
    files = [np.load(path) for path in sorted((folder / "labelled" / "hapt").glob("*.npz"))]
    models, figures = [make().fit(each["X"]) for each in files], []
    for index, each in enumerate(files):
        own, carried, truth = models[index], models[index ^ 1].predict(each["X"]), each["labels"]
        agreement = np.mean(own.predict(each["X"]) == own.labels_)
        lost = np.mean(carried[truth >= 0] == -1)
        figures.append([metrics.ari(truth, own.labels_), metrics.ari(truth, carried), lost, agreement])
    own, carried, lost, agreement = np.transpose(figures)
    show("hapt: ARI of a session's own fit", own.mean())
    show("hapt: ARI of the model of the person's other session", carried.mean())
    show("hapt: the loss in ARI", np.mean(own - carried), at_most=0.05)
    show(f"hapt: sessions, of {len(files)}, that lose more than 0.05", np.sum(own - carried > 0.05))
    show("hapt: labelled rows that the other session's model leaves unassigned", lost.mean())
    show("hapt: predict on the fitted rows agrees with labels_, at worst", agreement.min(), at_least=0.98)


def own_rows(make: Callable[[], Any], folder: Path) -> None:
    agreements = []
    for series in labelled(folder):
        model = make().fit(series.values)
        agreements.append(np.mean(model.predict(series.values) == model.labels_))
    show(f"{len(agreements)} real recordings: predict agrees with labels_, at worst", min(agreements), at_least=0.98)


def level(height: float, spread: float = 1.0) -> Callable[[np.random.Generator], np.ndarray]:
    return lambda rng: rng.normal([height, 0], [spread, 1], (EPISODE, 2))


def rhythm(period: float) -> Callable[[np.random.Generator], np.ndarray]:
    return lambda rng: np.sin(2 * np.pi * ROWS / period + rng.uniform(0, 7))[:, None] + rng.normal(0, 0.2, (EPISODE, 1))


UNSEEN = {
    "a level between two, 3 sd from each": ([level(0), level(6)], level(3)),
    "a level 3 sd beyond the last": ([level(0), level(6)], level(9)),
    "a level far beyond": ([level(0), level(6)], level(100)),
    "a level 2 sd beyond three that are 2 sd apart": ([level(0), level(2), level(4)], level(6)),
    "a known level with 3 times the spread": ([level(0), level(6)], level(0, 3)),
    "a period between two": ([rhythm(12), rhythm(50)], rhythm(25)),
    "a period beyond two": ([rhythm(25), rhythm(50)], rhythm(8)),
    "one regime, and a level 2 sd off": ([level(0)], level(2)),
    "one regime, and twice its period": ([rhythm(20)], rhythm(40)),
}


def simple_novelties(make: Callable[[], Any], seeds: range) -> None:
    for name, (known, unseen) in UNSEEN.items():
        figures = []
        for rng in map(np.random.default_rng, seeds):
            model = make().fit(np.concatenate([each(rng) for each in known * 4]))
            labels = model.predict(np.concatenate([each(rng) for each in [*known, unseen, *known]])) == -1
            new = np.arange(len(labels)) // EPISODE == len(known)
            figures.append([labels[new].mean(), labels[~new].mean()])
        new, old = np.mean(figures, 0)
        show(f"{name}: its rows unassigned", new, at_least=0.9)
        show("    known rows unassigned", old, at_most=0.05)
