"""Reading speed beside bare Polars, and the cost of taking an array.

POLARS_MAX_THREADS=1 NUMBA_NUM_THREADS=1 python -m benchmarks.reading.speed [MEGABYTES]

Times are processor seconds.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import regimes
from benchmarks.timing import best_seconds, show
from regimes.recording import as_recording


def signals(megabytes: float, bytes_a_row: int) -> pl.DataFrame:
    rows = int(megabytes * 1e6 / bytes_a_row)
    values = np.random.default_rng(0).normal(size=(8, rows)).round(5) * 10
    return pl.DataFrame({"time": np.arange(rows) / 100} | {f"s{at}": row.round(4) for at, row in enumerate(values)})


def stamped(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(
        time=((pl.col("time") * 1e3).round().cast(pl.Int64) + 1_711_000_000_000).cast(pl.Datetime("ms"))
    )


def write_messy(table: pl.DataFrame, path: Path) -> None:
    """Windows-1252 with a preamble, units, semicolons, decimal commas, day-first stamps, and junk all through."""
    row = pl.int_range(pl.len())
    text = table.with_columns(
        pl.col("time").dt.to_string("%d.%m.%Y %H:%M:%S%.3f"),
        pl.exclude("time").cast(pl.String).str.replace(".", ",", literal=True),
    ).with_columns(
        s1=pl.when(row % 50 == 7).then(pl.lit("n/a")).otherwise("s1"),
        s2=pl.when(row % 9973 == 5000).then(pl.lit("Störung")).otherwise("s2"),
    )
    head = f"Logger export\r\nSite;Malmö\r\n\r\n{';'.join(table.columns)}\r\n{';°C' * 8}\r\n"
    body = text.write_csv(separator=";", include_header=False, line_terminator="\r\n")
    path.write_bytes((head + body + ";" * 8 + "\r\n").encode("cp1252"))


def ratio(ours: Callable[[], object], theirs: Callable[[], object], repeats: int = 4) -> float:
    """Our best time over theirs, in alternating runs so that both meet the same noise."""
    times = [[best_seconds(job, 1, False, time.process_time) for job in (ours, theirs)] for _ in range(repeats)]
    best, peer = np.min(times, axis=0)
    print(f"    {best:.3f} s against {peer:.3f} s")
    return float(best / peer)


def main(megabytes: float) -> None:
    started = time.perf_counter()
    with TemporaryDirectory() as folder:
        plain, dated, messy, holed, wide = (Path(folder, f"{number}.csv") for number in range(5))
        rng = np.random.default_rng(1)
        table = signals(megabytes, 51)
        holes = [pl.when(pl.Series(rng.random(table.height) > 1 / 3)).then(name) for name in table.columns[1:]]
        table.with_columns(holes).write_csv(holed)
        pl.DataFrame(rng.normal(size=(int(megabytes * 135), 1000)).round(4)).write_csv(wide)
        signals(megabytes, 70).write_csv(plain)
        table = stamped(signals(megabytes, 86))
        table.write_csv(dated)
        write_messy(table, messy)
        recording = regimes.read(messy)
        assert recording.values.shape == (table.height, 8)
        assert np.array_equal(recording.values[:, 0], table["s0"])
        del recording, table
        for what, path, bare, limit in (
            ("clean, seconds; read_csv", plain, lambda: pl.read_csv(plain), 1.5),
            ("clean, ISO stamps; read_csv parsing them", dated, lambda: pl.read_csv(dated, try_parse_dates=True), 1.5),
            ("clean, ISO stamps; read_csv leaving them as text", dated, lambda: pl.read_csv(dated), 1.5),
            ("clean, a third missing; read_csv", holed, lambda: pl.read_csv(holed), 1.5),
            ("clean, 1,000 channels; read_csv", wide, lambda: pl.read_csv(wide), 1.5),
            ("messy; read_csv on the same rows, clean", messy, lambda: pl.read_csv(dated), 3),
        ):
            measured = ratio(lambda path=path: regimes.read(path), bare)
            show(f"{path.stat().st_size / 1e6:.0f} MB {what} (ratio)", measured, at_most=limit)
        signals(0.07, 70).write_csv(plain)
        show("1,000 rows of CSV (ms)", 1e3 * best_seconds(lambda: regimes.read(plain), clock=time.process_time))
    array = np.random.default_rng(0).normal(size=(951_200, 6))
    show("as_recording of an array of 951,200 × 6 (ms)", 1e3 * best_seconds(lambda: as_recording(array), 10))
    print(f"({time.perf_counter() - started:.0f} s in all)")


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 100)
