"""One small recording, written in each format. Used by the tests of formats and by their benchmark."""

import json
import struct
import zipfile
from datetime import UTC, datetime, timedelta

import edfio
import h5py
import mne
import numpy as np
import polars as pl
from fitdecode.utils import compute_crc
from scipy.io import savemat

START = datetime(2024, 5, 20, 8, tzinfo=UTC)


def fit_bytes(messages):
    """Each message is its global number, and its fields as {number: (struct code, value)}."""
    base_types, body, defined = {"B": 0x02, "H": 0x84, "i": 0x85, "I": 0x86, "e": 0x00}, [], None
    for number, fields in messages:
        codes = [code.replace("e", "B") for code, _ in fields.values()]
        layout = zip(fields.items(), codes, strict=True)
        definition = struct.pack("<BBBHB", 0x40, 0, 0, number, len(fields)) + b"".join(
            bytes([field, struct.calcsize(f"<{code}"), base_types[kind]]) for (field, (kind, _)), code in layout
        )
        body += [definition] * (definition != defined)
        body.append(struct.pack(f"<B{''.join(codes)}", 0, *(value for _, value in fields.values())))
        defined = definition
    data = struct.pack("<BBHI4s", 12, 0x20, 2100, sum(map(len, body)), b".FIT") + b"".join(body)
    return data + struct.pack("<H", compute_crc(data))


def fit_time(second):
    return "I", int(START.timestamp()) - 631_065_600 + second


def stamps(count, rate=1):
    return [START + timedelta(seconds=row / rate) for row in range(count)]


def write_fit(path, values, *_):
    records = [{253: fit_time(at), 3: ("B", int(a)), 7: ("H", int(b))} for at, (a, b) in enumerate(values)]
    path.write_bytes(fit_bytes([(20, fields) for fields in records]))


def write_tcx(path, values, *_):
    points = "".join(
        f"<Trackpoint><Time>{stamp:%Y-%m-%dT%H:%M:%SZ}</Time><HeartRateBpm><Value>{a:g}</Value></HeartRateBpm>"
        f"<Extensions><ns3:TPX><ns3:Watts>{b:g}</ns3:Watts></ns3:TPX></Extensions></Trackpoint>\n"
        for stamp, (a, b) in zip(stamps(len(values)), values, strict=True)
    )
    path.write_text(
        '<?xml version="1.0"?><TrainingCenterDatabase xmlns:ns3="x"><Activities><Activity Sport="Biking"><Lap>'
        f"<Cadence>80</Cadence><Track>{points}</Track></Lap></Activity></Activities></TrainingCenterDatabase>"
    )


def write_gpx(path, values, *_):
    points = "".join(
        f'<trkpt lat="45" lon="7"><time>{stamp:%Y-%m-%dT%H:%M:%SZ}</time><extensions><x:TrackPointExtension>'
        f"<x:hr>{a:g}</x:hr></x:TrackPointExtension><power>{b:g}</power></extensions></trkpt>\n"
        for stamp, (a, b) in zip(stamps(len(values)), values, strict=True)
    )
    path.write_text(
        f'<gpx xmlns:x="x"><metadata><time>2020</time></metadata><trk><trkseg>{points}</trkseg></trk></gpx>'
    )


def table(values, names, rate):
    return pl.DataFrame({"time": stamps(len(values), rate), **dict(zip(names, values.T, strict=True))})


def write_zip(path, values, names, rate):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/data.csv", table(values, names, rate).write_csv())


def write_json_columns(path, values, names, rate):
    path.write_text(json.dumps({"meta": {"rate": rate}, **dict(zip(names, values.T.tolist(), strict=True))}))


def write_hdf5(path, values, names, rate):
    with h5py.File(path, "w") as file:
        file["run/data"] = values
        file["run/data"].attrs["columns"] = list(names)
        file.attrs["sample_rate"] = rate


def write_matlab_hdf5(path, variables):
    """As MATLAB does with -v7.3: arrays transposed, text as UTF-16 numbers, and cells as references."""

    def put(group, name, value):
        if isinstance(value, dict):
            item, kind = group.create_group(name), "struct"
            for field, inner in value.items():
                put(item, field, inner)
        elif isinstance(value, list):
            store = group.file.require_group("#refs#")
            references = [put(store, f"{name}{at}", inner).ref for at, inner in enumerate(value)]
            item, kind = group.create_dataset(name, data=[references], dtype=h5py.ref_dtype), "cell"
        elif isinstance(value, str):
            item, kind = group.create_dataset(name, data=[[ord(letter)] for letter in value], dtype="u2"), "char"
        else:
            item, kind = group.create_dataset(name, data=np.atleast_2d(value).T), "double"
        item.attrs["MATLAB_class"] = np.bytes_(kind)
        return item

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(file, name, value)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def write_edf(path, values, names, rate):
    signals = [
        edfio.EdfSignal(column, rate, label=name, physical_dimension="uV", physical_range=(-32768, 32767))
        for name, column in zip(names, values.T, strict=True)
    ]
    edfio.Edf(signals, annotations=[edfio.EdfAnnotation(1, 2, "rest")]).write(path)


def write_wfdb(path, values, names, rate):
    count = len(names)
    path.with_suffix(".dat").write_bytes(values.astype("<i2").tobytes())
    lines = [f"{path.stem}.dat 16 1(0)/uV 16 0 0 0 0 {name}" for name in names]
    path.write_text("\n".join([f"{path.stem} {count} {rate} {len(values)} 08:00:00 20/05/2024", *lines, ""]))


def raw_of(values, names, rate, kinds="eeg", first_sample=0):
    raw = mne.io.RawArray(values.T * 1e-6, mne.create_info(list(names), rate, kinds), first_sample, verbose="error")
    return raw.set_meas_date(START)


def write_brainvision(path, values, names, rate):
    path.with_suffix(".eeg").write_bytes(values.astype("<f4").tobytes())
    common = f"[Common Infos]\nCodepage=UTF-8\nDataFile={path.stem}.eeg\n"
    channels = "".join(f"Ch{at}={name},,1,µV\n" for at, name in enumerate(names, 1))
    path.write_text(
        f"Brain Vision Data Exchange Header File Version 1.0\n{common}MarkerFile={path.stem}.vmrk\nDataFormat=BINARY\n"
        f"DataOrientation=MULTIPLEXED\nNumberOfChannels={len(names)}\nSamplingInterval={1e6 / rate}\n"
        f"[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n[Channel Infos]\n{channels}",
        "utf-8",
    )
    path.with_suffix(".vmrk").write_text(
        f"Brain Vision Data Exchange Marker File, Version 1.0\n{common}[Marker Infos]\n"
        f"Mk1=New Segment,,1,1,0,20240520080000000000\nMk2=Comment,rest,{rate + 1},{2 * rate},0\n"
    )


def write_eeglab(path, values, names, rate):
    fields = {
        "data": values.T.astype("f4"),
        "nbchan": len(names),
        "pnts": len(values),
        "trials": 1,
        "srate": float(rate),
    }
    fields["chanlocs"] = np.array([(name,) for name in names], dtype=[("labels", object)])
    fields["event"] = np.array(
        [("rest", rate + 1.0, 2.0 * rate)], dtype=[(each, object) for each in ("type", "latency", "duration")]
    )
    savemat(path, {"EEG": {**fields, "xmin": 0.0, "xmax": (len(values) - 1) / rate}}, appendmat=False)


def _struct(values, names, rate):
    return {"run": {"data": values, "fs": float(rate), "labels": list(names)}}


SPORT = {"a.fit": write_fit, "a.tcx": write_tcx, "a.gpx": write_gpx}
"""These hold heart rate and power, once a second."""
WRITERS = {
    **SPORT,
    "a.json": lambda path, *recording: table(*recording).write_json(path),
    "a.jsonl": lambda path, *recording: table(*recording).write_ndjson(path),
    "columns.json": write_json_columns,
    "a.zip": write_zip,
    "a.parquet": lambda path, *recording: table(*recording).write_parquet(path),
    "a.arrows": lambda path, *recording: table(*recording).write_ipc_stream(path),
    "a.xlsx": lambda path, *recording: (
        table(*recording).with_columns(pl.col("time").dt.replace_time_zone(None)).write_excel(path)
    ),
    "a.h5": write_hdf5,
    "v5.mat": lambda path, *recording: savemat(path, _struct(*recording)),
    "v73.mat": lambda path, *recording: write_matlab_hdf5(path, _struct(*recording)),
    "a.edf": write_edf,
    "a.hea": write_wfdb,
    "a.vhdr": write_brainvision,
    "a.set": write_eeglab,
    "a_raw.fif": lambda path, *recording: raw_of(*recording).save(path, overwrite=True, verbose="error"),
}
"""Each takes a path, rows × channels of whole numbers, the channels' names and the rate."""
