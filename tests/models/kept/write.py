"""Write the kept model files of the current format version, with the results that they must always give.

Run it once for each new version. The files of a released version are never written again. The test loads them and
fits nothing, so it does not depend on the finder's scorer.
"""

from pathlib import Path

import numpy as np

import regimes
from regimes.persistence.model_file import VERSION


def rows(order, seed):
    levels = np.array([[0, 0], [5, -5], [-5, 5]])[np.repeat(order, 400)]
    return (levels + np.random.default_rng(seed).standard_normal(levels.shape)).astype(np.float32)


folder = Path(__file__).parent / f"v{VERSION}"
fitted, results = rows([0, 1, 2, 0, 2, 1], seed=0), {"rows": rows([2, 0, 1], seed=1)}
for name, settings in {
    "BiclusTS": {"window": 60, "threshold": 0.3, "delta": 0.03},
    "DriftModel": {"n_sources": 3, "reference": 400},
    "RegimeFinder": {"n_regimes": 3},
}.items():
    model = getattr(regimes, name)(**settings).fit(fitted)
    if name == "DriftModel":
        results[name] = model.transform(results["rows"]).astype(np.float32)
    else:
        results[name] = model.rename({0: "rest"}).merge(1, 2).predict(results["rows"])
    model.save(folder / f"{name}.regimes")
    np.savez_compressed(folder / "results.npz", **results)
