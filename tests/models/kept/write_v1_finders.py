"""Write the kept `RegimeFinder` files of format 1. Run it with the release at commit 2d2efc6, which alone can."""

from pathlib import Path

import numpy as np

import regimes
from regimes.simulate import planted

folder, kept = Path(__file__).parent / "v1", {}


def rhythms(order, seed):
    states, rng = np.repeat(order, 500), np.random.default_rng(seed)
    phase = np.cumsum(np.array([0.2, 0.45, 0.9, 0.2])[states])
    shapes = np.c_[np.sin(phase), np.cos(phase + np.pi * (states == 3)), 0 * phase]
    return shapes + 0.3 * rng.standard_normal(shapes.shape)


def keep(name, model, rows, labels):
    model.save(folder / f"RegimeFinder-{name}.regimes")
    kept[f"{name} rows"], kept[f"{name} labels"] = rows, np.int8(labels)
    kept[f"{name} episodes"] = model.episodes_.select("regime", "start", "stop").to_numpy()


new = np.float16(rhythms([3, 1, 0, 2, 1], 1))
model = regimes.RegimeFinder().fit(rhythms([0, 1, 2, 3, 1, 0, 3, 2], 0)).rename({0: "slow"}).merge(1, 2)
keep("rhythms", model, new, model.predict(new))

values = planted(8, 3, 40, segment_rows=(250, 400), regime_channels=(3, 4), one_off_share=0, seed=2).recording.values
model, new = regimes.RegimeFinder().fit(values[:-2500]), np.float16(values[-2500:])
keep("subsets", model, new, model.predict(new))

# That release gave this model's regimes other ids in `predict` than in `labels_`, so the fit's labels are kept.
values = planted(6, 5, 300, seed=1, one_off_share=0).recording.values
model = regimes.RegimeFinder().fit(values)
assert np.mean(model.predict(values) == model.labels_) < 0.9
keep("misnumbered", model, np.float16(values[:3500]), model.labels_[:3500])
np.savez_compressed(folder / "finders.npz", **kept)
