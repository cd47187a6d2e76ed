"""The BiclusTS paper's experiments on biclustering (its section 2.4.2)."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

import regimes
from benchmarks.papers.data_sets import NARROW, SETTINGS, THRESHOLD, DataSet, min_max, print_table
from regimes.classical import Bimax, ChengChurch, Plaid, Quest, XMotifs
from regimes.metrics.fragmentation import Fragmentation
from regimes.models.classical.estimators import METHODS
from regimes.results.finding import Finding

METHOD_TITLES = ["Cheng-Church", "xMotifs", "Plaid", "Bimax", "Quest", "BiclusTS"]
# Runs and their mean length, as printed. None where the paper has a dash.
PAPER = {
    "Accelerometry": [(4034, 13.6), (1863, 16.8), (1641, 44.5), (141, 1.1), (3338, 20.4), (14, 642.5)],
    "Snowboarding": [(22, 2.8), (547, 15.1), (1, 21180), None, (13, 1420.4), (24, 81.5)],
    "Running": [(3852, 1.5), (3852, 2.8), (9, 105688), None, (34791, 2.7), (103, 1671.8)],
    "InfraWatch": [(17, 5.7), (64, 2.3), None, (1, 17996), (98, 83.1), (21, 36.2)],
}


def run(sets: list[DataSet], out: Path | None) -> None:
    rows = (row for data in sets for row in fragmentation(data))
    print_table("Runs of the first bicluster × their mean length", ["set", "settings", *METHOD_TITLES], rows)
    header = ["set", "median σ", "median ridge", "as published", NARROW, "defaults", "defaults, threshold 0.5"]
    print_table("BiclusTS's first bicluster under other settings", header, map(other_settings, sets))
    header = ["set", "settings", "distributions", "means"]
    simulated = [equal_means(), *(data for data in sets if data.truth is not None)]
    print_table("Means against distributions: ARI", header, (row for data in simulated for row in descriptions(data)))
    for data in sets:
        if data.truth is None:
            header = ["settings", "distributions", "means"]
            print_table(f"{data.name}: range of spreads in the first bicluster", header, unlike_spreads(data))
            header = ["settings", "bicluster", "found", "runs", "share", "median Activity", "channels"]
            print_table("Rest and riding (Figure 2.5)", header, rest_and_riding(data, out))


def fragmentation(data: DataSet) -> Iterator[list[object]]:
    yield ["the paper's " + data.name, "", *(_cell(*entry) if entry else "-" for entry in PAPER[data.name])]
    # The paper gives no settings for these: biclust's defaults on min-max scaled values, and the δ and α that fit.
    scaled = min_max(data.recording.values)
    published = [
        ChengChurch(1e-4, 1, scaling="none", as_biclust=True, max_regimes=1).fit(scaled),
        XMotifs(binning="shared", max_regimes=1).fit(scaled),
        Plaid(shuffles=3, back_fits=0, scaling="none", max_regimes=1).fit(scaled),
        Bimax(max_blocks=1, max_regimes=1).fit(scaled > np.median(scaled)),
        Quest(binning="shared", max_regimes=1).fit(scaled),
        data.biclusts("as published", max_regimes=1),
    ]
    yield [data.title, "as published", *(_measured(model.finding_) for model in published)]
    defaults = [model(max_regimes=1).fit(data.recording) for model in METHODS.values()]
    defaults.append(data.biclusts("defaults", max_regimes=1))
    yield [data.title, "defaults", *(_measured(model.finding_) for model in defaults)]
    on_means = [
        model(max_regimes=1, window=data.window, jump=data.jump, threshold=THRESHOLD) for model in METHODS.values()
    ]
    on_means = [model.fit(data.recording) for model in on_means]
    on_means.append(data.biclusts("defaults", max_regimes=1, description="mean"))
    yield [data.title, "segment means", *(_measured(model.finding_) for model in on_means)]


def other_settings(data: DataSet) -> list[object]:
    models = [data.biclusts(setting, max_regimes=1) for setting in ("as published", NARROW, "defaults")]
    models.append(data.biclusts("defaults", max_regimes=1, threshold=0.5))
    chosen = np.median([(channel.sigma, channel.ridge) for channel in models[0].scanner_.channels], axis=0)
    return [data.title, *(f"{value:.3g}" for value in chosen), *(_measured(model.finding_) for model in models)]


def _measured(finding: Finding) -> str:
    measure = Fragmentation.of(finding)
    return "none" if measure.mean_run_rows is None else _cell(measure.runs, measure.mean_run_rows)


def _cell(runs: int, length: float) -> str:
    return f"{runs:,} × {length:,.1f}".removesuffix(".0")


def equal_means() -> DataSet:
    """The case of Figure 2.4: steady, sinusoidal and noisy stays, all with the same mean."""
    rng = np.random.default_rng(0)
    labels = np.repeat(np.tile([0, 1, 2, 1, 0, 2], 5), 3000)
    waves = np.sin(2 * np.pi * np.arange(len(labels))[:, None] / [25, 50, 20])
    values = (
        np.choose(labels[:, None], [0, waves, 0]) + rng.normal(size=waves.shape) * np.array([[0.1, 0.1, 0.5]]).T[labels]
    )
    recording = regimes.Recording(values)
    truth = regimes.simulate.Planted(recording, labels, np.flatnonzero(np.diff(labels)) + 1, (recording.channels,) * 3)
    return DataSet("Equal means", recording, 500, 100, truth)


def descriptions(data: DataSet) -> Iterator[list[object]]:
    """On the true boundaries, so that only the description differs."""
    assert data.truth is not None
    for setting in ("as published", NARROW, "defaults"):
        given = {"boundaries": data.truth.boundaries, "max_regimes": len(data.truth.channels)}
        models = [data.biclusts(setting, description=how, **given) for how in ("distribution", "mean")]
        yield [data.title, setting, *(f"{adjusted_rand_score(data.truth.labels, m.labels_):.2f}" for m in models)]


def unlike_spreads(data: DataSet) -> Iterator[list[object]]:
    """How far apart the segments' standard deviations lie, in units of the channel's, in the median channel."""
    values = data.recording.values
    for setting in SETTINGS:
        cells = []
        for how in ("distribution", "mean"):
            model = data.biclusts(setting, description=how, max_regimes=1)
            edges = np.r_[0, model.finding_.segmentations[0].boundaries, len(values)]
            (found,) = model.biclusters_
            spreads = np.array([values[edges[k] : edges[k + 1], found.channels].std(0) for k in found.segments])
            ranges = np.ptp(spreads, axis=0) / values[:, found.channels].std(0)
            cells.append(f"{np.median(ranges):.2f} ({len(found.segments)} segments × {len(found.channels)} channels)")
        yield [setting, *cells]


def rest_and_riding(data: DataSet, out: Path | None) -> Iterator[list[object]]:
    """Of ten biclusters, those with the least and the most Activity."""
    activity = data.recording.column("Activity").to_numpy()
    for setting in SETTINGS:
        model = data.biclusts(setting, max_regimes=10)
        levels = [float(np.median(activity[model.labels_ == regime.id])) for regime in model.regimes_]
        order = [prototype.regime for prototype in model.prototypes_]
        chosen = {"rest": int(np.argmin(levels)), "riding": int(np.argmax(levels))}
        for name, index in chosen.items():
            regime = model.regimes_[index]
            found, share = f"{order.index(index) + 1} of {len(order)}", f"{regime.n_rows / len(activity):.1%}"
            channels = f"{len(regime.channels)}: {', '.join(sorted(regime.channels))}"
            yield [setting, name, found, len(regime.episodes), share, f"{levels[index]:.2f}", channels]
        if out is not None:
            shown = ["Activity", "PeakAccel", "Posture", "HR"]
            figure = model.plot(data.recording, regimes=list(chosen.values()), channels=shown)
            figure.write_html(out / f"figure-2.5-{setting.replace(' ', '-')}.html")
