import json
import os
import pickle
import subprocess
import sys
import tracemalloc
import zipfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regimes
from regimes import RegimesError
from regimes.persistence import model_file

KEPT = Path(__file__).parent / "kept"


def members(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model.json")), archive.read("arrays.bin")


def write(path, document, arrays):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("model.json", json.dumps(document))
        archive.writestr("arrays.bin", arrays)


def nodes(tree):
    if isinstance(tree, dict):
        yield tree
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from nodes(child)


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "m.regimes")
    return tmp_path / "m.regimes"


def test_a_new_process_gives_identical_results(model, drift_model, ride, path, tmp_path):
    new, _ = ride((1, 3, 0), seed=1)
    new.write_parquet(tmp_path / "new.parquet")
    drift_model.save(tmp_path / "d.regimes")
    script = (
        "import numpy, regimes; new = regimes.read('new.parquet');"
        "numpy.savez('out', regimes.load('m.regimes').predict(new), regimes.load('d.regimes').transform(new))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    with np.load(tmp_path / "out.npz") as results:
        np.testing.assert_array_equal(results["arr_0"], model.predict(new))
        np.testing.assert_array_equal(results["arr_1"], drift_model.transform(new))


@pytest.mark.parametrize(
    "estimator",
    [
        regimes.RegimeFinder(2, timedelta(seconds=6)),
        regimes.BiclusTS(timedelta(seconds=6), "2s", per_channel={"HR": {"window": 80}}, scaling="zscore"),
        regimes.BiclusTS(boundaries=[600, 1200], description="mean", delta=np.float64(0.1)),
        regimes.DriftModel(2, features="rhythm"),
        regimes.DriftModel(method="uofc", max_sources=3),
    ],
    ids=repr,
)
def test_settings_and_zoned_times_come_back_whole(estimator, ride, tmp_path):
    table = ride((0, 1, 0))[0][:, 1:].to_pandas()
    table.index = pd.date_range("2024-03-01", periods=len(table), freq="100ms", tz="Europe/Lisbon")
    estimator.fit(table).save(tmp_path / "first")
    loaded = regimes.load(tmp_path / "first")
    assert loaded.get_params() == estimator.get_params()
    table = "channels_" if isinstance(estimator, regimes.DriftModel) else "episodes_"
    assert getattr(loaded, table).equals(getattr(estimator, table))
    loaded.save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_the_size_does_not_follow_the_rows(model, path, tmp_path):
    values = np.random.default_rng(0).normal(size=(300_000, 3)) + np.repeat([0, 5, 0, 5], 75_000)[:, None]
    (regimes.BiclusTS(60, 20) if isinstance(model, regimes.BiclusTS) else regimes.RegimeFinder()).fit(values).save(
        tmp_path / "long"
    )
    assert (tmp_path / "long").stat().st_size < 2 * path.stat().st_size < 200_000


def test_a_failed_save_leaves_the_earlier_file(model, path, monkeypatch):
    before = path.read_bytes()

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(RegimesError, match="No space left"):
        model.rename({0: "a"}).save(path)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [before]


def test_cut_and_flipped_files_are_refused(path):
    whole = path.read_bytes()
    for length in [0, 3, 35, *range(100, len(whole), 997), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(RegimesError, match="damaged or cut short"):
            regimes.load(path)
    for at in range(100, len(whole) - 200, 1499):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :])
        with pytest.raises(RegimesError, match="damaged or cut short"):
            regimes.load(path)


def test_foreign_newer_and_missing_files_are_refused(model, path):
    document, arrays = members(path)
    write(path, document | {"version": model_file.VERSION + 1}, arrays)
    with pytest.raises(RegimesError, match="newer release"):
        regimes.load(path)
    write(path, {"format": "keras"}, b"")
    with pytest.raises(RegimesError, match="not a model file"):
        regimes.load(path)
    path.write_bytes(pickle.dumps(model))
    with pytest.raises(RegimesError, match="not a model file"):
        regimes.load(path)
    with pytest.raises(RegimesError, match=r"Cannot open|is a folder"):
        regimes.load(path.parent)


def test_a_huge_directory_is_not_read(path):
    with zipfile.ZipFile(path, "a") as archive:
        for number in range(2000):
            archive.writestr(str(number), b"")
    with pytest.raises(RegimesError, match="too many members"):
        regimes.load(path)


def test_what_inflates_past_the_limit_is_never_held(path, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_ARRAY_BYTES", 1 << 20)
    write(path, members(path)[0], bytes(1 << 25))
    stated, modest = ((size).to_bytes(4, "little") for size in (1 << 25, 1000))
    for data, message in ((path.read_bytes(), "too large"), (path.read_bytes().replace(stated, modest), "damaged")):
        path.write_bytes(data)
        tracemalloc.start()
        with pytest.raises(RegimesError, match=message):
            regimes.load(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 1 << 22


@pytest.mark.parametrize("which", ["finder", "biclusts", "drift_model"])
def test_no_array_can_change_its_shape_unnoticed(which, request, ride, tmp_path):
    """Each array in turn loses an entry along each axis. The file is refused, or the change is harmless."""
    fitted, path, (new, _) = request.getfixturevalue(which), tmp_path / "m", ride((0, 1))
    result = "transform" if which == "drift_model" else "predict"
    expected = getattr(fitted, result)(new)
    refused = 0
    fitted.save(path)
    document, arrays = members(path)
    # A basis with fewer components or a shorter grid is still a basis.
    tables = [node["table"] for node in nodes(document) if "table" in node]
    for shape in [node["shape"] for node in nodes(document) if "$array" in node and node not in tables]:
        for axis in range(len(shape)):
            shape[axis] -= 1
            write(path, document, arrays)
            shape[axis] += 1
            try:
                loaded = regimes.load(path)
            except RegimesError:
                refused += 1
            else:
                np.testing.assert_allclose(getattr(loaded, result)(new), expected, atol=0.02)
    assert refused > 30


@pytest.mark.parametrize(
    ("field", "change", "message"),
    [
        ("union", lambda node: node["channels"].update(offset=node["union"]["offset"]), "channel is out of range"),
        ("union", lambda node: node["union"].update(offset=1 << 30), "outside the data"),
        ("union", lambda node: node["union"].update({"$array": "object"}), "holds 'object'"),
        ("union", lambda node: node["union"].update({"$array": "int64"}), "array of another type"),
        ("union", lambda node: node.update(command="rm"), "unknown field `command`"),
        ("union", lambda node: node.pop("radius"), "missing required field `radius`"),
        ("union", lambda node: node.update(radius="wide"), r"Expected `float`.*biclusters\[0\].radius"),
        ("knots", lambda node: node.update(type="os.system"), "Invalid value 'os.system'"),
        ("shift", lambda node: node.update(jump=0), "window is out of range"),
        ("score_ranges", lambda node: node["channels"].pop(), "other channels"),
        ("merged_into", lambda node: node.update(merged_into=[0, 1, 9]), "other regimes"),
    ],
)
def test_inconsistent_files_are_refused(biclusts, tmp_path, field, change, message):
    biclusts.save(path := tmp_path / "m")
    document, arrays = members(path)
    change(next(node for node in nodes(document["state"]) if field in node))
    write(path, document, arrays)
    with pytest.raises(RegimesError, match=message):
        regimes.load(path)


def test_a_file_of_format_1_meets_the_same_checks(tmp_path):
    document, arrays = members(KEPT / "v1" / "BiclusTS.regimes")
    next(node for node in nodes(document) if node.get("type") == "prototype")["fields"]["radius"] = "wide"
    write(tmp_path / "m", document, arrays)
    with pytest.raises(RegimesError, match=r"damaged.*radius"):
        regimes.load(tmp_path / "m")


def test_names_that_look_like_the_formats_own_stay_names(ride, tmp_path):
    table = ride((0, 1, 0))[0][:, 1:].rename({"HR": "$float", "speed": "$map"})
    recording = regimes.Recording(table.to_numpy(), table.columns, units={"$float": "inf"})
    model = regimes.BiclusTS(60, per_channel={"$map": {"window": 80}}).fit(recording)
    model.save(tmp_path / "m")
    loaded = regimes.load(tmp_path / "m")
    assert loaded.get_params() == model.get_params()
    assert loaded.finding_.outlines[0].units == {"$float": "inf"}


@pytest.mark.parametrize("version", sorted(int(folder.name[1:]) for folder in KEPT.glob("v*")))
def test_the_kept_files_of_each_version_open_and_give_their_results(version):
    with np.load(KEPT / f"v{version}" / "results.npz") as results:
        assert len(results) > 1
        for name in set(results) - {"rows"}:
            loaded = regimes.load(KEPT / f"v{version}" / f"{name}.regimes")
            result = loaded.transform if name == "DriftModel" else loaded.predict
            np.testing.assert_allclose(result(results["rows"]), results[name], atol=1e-3)


def test_a_format_1_file_of_two_timed_recordings_opens_whole():
    model = regimes.load(KEPT / "v1" / "BiclusTS-two-timed.regimes")
    kept = (KEPT / "v1" / "BiclusTS-two-timed-episodes.csv").read_text("utf-8")
    assert model.episodes_.select(kept.partition("\n")[0].split(",")).write_csv() == kept
    assert (model.window, model.per_channel) == (timedelta(seconds=60), {"speed": {"window": 90}})
    assert [regime.name for regime in model.regimes_] == ["rest", None]
    assert [len(labels) for labels in model.labels_] == [1200, 1200]
