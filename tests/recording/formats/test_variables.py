"""Files of named arrays, and labelled or masked arrays in memory."""

from datetime import UTC, datetime, timedelta

import dask.array as da
import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from format_writers import write_matlab_hdf5
from numpy.testing import assert_array_equal
from scipy.io import savemat

import regimes
from regimes import RegimesError

X = np.random.default_rng(0).normal(size=(120, 2))


@pytest.fixture(params=["5", "7.3"])
def matlab(request, tmp_path):
    def cells(value):
        if isinstance(value, dict):
            return {name: cells(inner) for name, inner in value.items()}
        return np.array(list(map(cells, value)), dtype=object) if isinstance(value, list) else value

    def read(variables, **options):
        path = tmp_path / "a.mat"
        savemat(path, cells(variables)) if request.param == "5" else write_matlab_hdf5(path, variables)
        return regimes.read(path, **options)

    return read


def test_a_struct_for_each_signal(matlab):
    signals = [{"label": name, "unit": "mV", "rate": 8.0, "y": X[:, at]} for at, name in enumerate("pq")]
    recording = matlab({"gains": np.eye(4), "s": signals})
    assert (recording.channels, recording.rate, recording.units) == (("p", "q"), 8, {"p": "mV", "q": "mV"})
    assert_array_equal(recording.values, X)
    signals[1]["y"] = X[:60, 1]
    with pytest.raises(RegimesError, match=r"s\(1\)\.y \(120\), s\(2\)\.y \(60\)"):
        matlab({"gains": np.eye(4), "s": signals})


def test_an_array_takes_the_details_that_are_nearest(matlab):
    both = {"emg": {"data": X, "fs": 1000.0, "names": ["p", "q"]}, "acc": {"data": X[:60], "info": {"fs": 50.0}}}
    recording = matlab(both, variable="acc")
    assert (recording.n_rows, recording.rate, recording.channels) == (60, 50, ("x0", "x1"))
    del both["acc"]["info"]
    assert matlab(both, variable="acc.data").rate is None
    assert matlab({"emg": X, "acc": X[:60], "fs_emg": 1000.0, "accRate": 50.0}, variable="acc").rate == 50
    doubtful = matlab({"x": X, "fs": 1000.0, "srate": 50.0})
    assert (doubtful.rate, "different rates" in doubtful.notes[0]) == (None, True)


def test_units_are_not_names(matlab):
    recording = matlab({"a_units": ["V", "A"], "data": X, "sensors": ["left", "right"]})
    assert recording.units == {"left": "V", "right": "A"}


def test_matlab_dates(matlab):
    days = 739_000.5 + np.arange(120) / 86400
    start = datetime(2023, 4, 24, 12)
    assert matlab({"x": X, "t": days}).time.to_list() == [start + timedelta(seconds=row) for row in range(120)]
    assert matlab({"x": X, "fs": 2.0, "start_time": days[0]}).time[2] == start + timedelta(seconds=1)
    assert matlab({"x": X, "time": 739_000.0 + np.arange(120)}, time_unit="s").rate == 1


def test_a_setting_does_not_stand_in_for_a_matlab_table(tmp_path):
    write_matlab_hdf5(path := tmp_path / "a.mat", {"gains": X[:5], "#subsystem#": {}})
    with pytest.raises(RegimesError, match=r"only MATLAB can decode.*writetable"):
        regimes.read(path)
    assert regimes.read(path, variable="gains").n_rows == 5


def test_a_damaged_tag_is_an_error_and_no_crash(tmp_path):
    savemat(path := tmp_path / "a.mat", {"s": {"x": X, "y": 1.0}})
    whole, numbers, flags = path.read_bytes(), np.array([9, X.nbytes], "u4"), np.array([6, 8, 6], "u4")
    shape = np.array([5, 8, 1, 1], "u4")
    for sound, damaged in ((numbers, [999, X.nbytes]), (flags, [6, 8, 0x806]), (shape, [5, 8, 2**31 - 1, 2**20])):
        with pytest.raises(RegimesError, match="damaged"):
            regimes.read(whole.replace(sound.tobytes(), np.array(damaged, "u4").tobytes(), 1))
    savemat(path, {"s": {"x": X, "y": 1.0}, "fs": 5.0}, do_compression=True)
    assert_array_equal(regimes.read(path).values, X)


def test_matlab_4(tmp_path):
    savemat(path := tmp_path / "a", {"val": X.T}, format="4", appendmat=False)
    assert_array_equal(regimes.read(path).values, X)


def test_npz_with_a_rate_or_durations(tmp_path):
    np.savez(path := tmp_path / "a.npz", data=X.T, sf=64.0, chan=["p", "q"])
    assert (regimes.read(path).rate, regimes.read(path).channels) == (64, ("p", "q"))
    np.savez(path, data=X, since=np.arange(120) * np.timedelta64(250, "ms"))
    assert regimes.read(path).rate == 4


def test_hdf5_vectors_with_attributes(tmp_path):
    with h5py.File(path := tmp_path / "a.nc", "w") as file:
        file["time"], file["flow"], file["temp"] = np.arange(120), X[:, 0], np.arange(120, dtype="i2") % 7
        file["time"].attrs["units"] = "minutes since 2024-03-21 06:00:00"
        file["flow"].attrs["units"] = np.bytes_("l/s")
        file["temp"].attrs.update({"scale_factor": 0.5, "add_offset": 10.0, "_FillValue": [6], "units": "K"})
    recording = regimes.read(path)
    assert (recording.units, recording.time[1]) == ({"flow": "l/s", "temp": "K"}, datetime(2024, 3, 21, 6, 1))
    assert recording.column("temp")[4:8].to_list() == [12, 12.5, None, 10]


def test_hdf5_groups_and_compound_tables(tmp_path):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["slow/data"], file["fast/data"] = X[:60], X
        file["slow"].attrs.update(rate=5, start_time="2024-03-21T06:00:00Z")
        file["fast"].attrs["rate"] = 10
    with pytest.raises(RegimesError, match=r"fast\.data \(120 × 2\), slow\.data \(60 × 2\)"):
        regimes.read(path)
    recording = regimes.read(path, variable="/slow/data")
    assert (recording.rate, recording.time[5]) == (5, datetime(2024, 3, 21, 6, 0, 1, tzinfo=UTC))
    with h5py.File(path, "w") as file:
        file["log"] = np.rec.fromarrays([np.arange(120) / 4, *X.T], names="time_s,p,q")
    assert (regimes.read(path).channels, regimes.read(path).rate) == (("p", "q"), 4)


def test_hdf5_as_pandas_writes_it(tmp_path):
    stamps = np.datetime64("2024-03-21", "ns") + np.arange(120) * np.timedelta64(1, "s")
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        group = file.create_group("df")
        group.attrs.update(pandas_type=np.bytes_("frame"), nblocks=1)
        group.update(axis0=[b"p", b"q"], axis1=stamps.view("i8"), block0_items=[b"q", b"p"], block0_values=X[:, ::-1])
        group["axis1"].attrs["kind"] = np.bytes_("datetime64")
    recording = regimes.read(path)
    assert (recording.channels, recording.time[0]) == (("p", "q"), datetime(2024, 3, 21))
    assert_array_equal(recording.values, X)


def test_hdf5_opens_no_other_file_and_has_limits(tmp_path):
    (other := tmp_path / "other.bin").write_bytes(X.tobytes())
    cases = {
        "kept in other files": lambda file: file.create_dataset("x", X.shape, X.dtype, external=[(other, 0, X.nbytes)]),
        "no array": lambda file: file.update(x=h5py.ExternalLink(tmp_path / "b.h5", "x")),
        "over 4 GiB": lambda file: file.create_dataset("x", (10**11, 2), "f8", chunks=True),
        "nested over 32": lambda file: file.update(loop=file["/"]),
    }
    with h5py.File(tmp_path / "b.h5", "w") as file:
        file["x"] = X
    for cause, fill in cases.items():
        with h5py.File(path := tmp_path / "a.h5", "w") as file:
            fill(file)
        with pytest.raises(RegimesError, match=cause):
            regimes.read(path)


@pytest.mark.parametrize("zone", [None, "Europe/Lisbon"])
def test_xarray(zone):
    stamps = pd.date_range("2024-06-21", periods=120, freq="2s", tz=zone)
    array = xr.DataArray(X.T, {"sensor": ["p", "q"], "when": stamps}, ("sensor", "when"), "flow", {"units": "l/s"})
    for data in (array, array.T, array.to_dataset(), array.chunk()):
        recording = regimes.read(data)
        assert (recording.units, recording.time.to_list()) == ({"p": "l/s", "q": "l/s"}, list(stamps))
        assert_array_equal(recording.values, X)
    both = xr.Dataset({"flow": array, "temp": ("when", X[::-1, 0]), "depth": ("sensor", [1, 2])})
    assert regimes.read(both).channels == ("flow p", "flow q", "temp")
    assert len(regimes.RegimeFinder().fit(both).predict(both)) == 120
    assert regimes.read(xr.DataArray(X, attrs={"sfreq": 50})).rate == 50


def test_masks_are_missing_values():
    masked = np.ma.masked_greater(X, 1)
    records = np.ma.array(np.rec.fromarrays(X.T, names="p,q"), mask=list(map(tuple, masked.mask)))
    whole = np.ma.array((X * 100).astype(int), mask=masked.mask)
    for data in ({"p": masked[:, 0], "q": whole[:, 1]}, records, da.from_array(masked, chunks=50)):
        assert_array_equal(np.isnan(regimes.read(data).values), masked.mask)
