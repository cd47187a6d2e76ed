"""Measure `DriftModel` against its targets.

python -m benchmarks.drift.run [paper] [grid] [rhythm] [alarms] [real] [nab] [plant] [speed]
    [--quick] [--data FOLDER] [--cache FILE]

With no part named, all but `speed` run. The method was developed on seeds below 5000, where these start.
"""

import argparse
from pathlib import Path

from benchmarks.drift import accuracy, alarms, monitoring, speed
from benchmarks.timing import equal_threads

PARTS = ("paper", "grid", "rhythm", "alarms", "real", "nab", "plant", "speed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--quick", action="store_true", help="fewer and smaller runs: a check, not a measurement")
    parser.add_argument("--data", type=Path, help="the folder that holds drift/, nab/ and labelled/tep/")
    parser.add_argument("--cache", type=Path, help="a file that keeps the peers' errors between runs")
    parser.add_argument("--first-seed", type=int, default=5000)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    parts = arguments.parts or PARTS[:-1]
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")

    def seeds(full: int, quick: int) -> range:
        return range(arguments.first_seed, arguments.first_seed + (quick if arguments.quick else full))

    with equal_threads(arguments.threads):
        if "paper" in parts:
            accuracy.paper(seeds(100, 10))
        if "grid" in parts:
            accuracy.grid({5_000: seeds(20, 2), 50_000: seeds(10, 0)}, arguments.cache)
        if "rhythm" in parts:
            accuracy.by_rhythm(seeds(20, 1))
        if "alarms" in parts:
            alarms.simulated(seeds(200, 10))
        if "real" in parts:
            alarms.real(arguments.data)
        if "nab" in parts and arguments.data:
            monitoring.nab(arguments.data)
        if "plant" in parts and arguments.data:
            monitoring.plant(arguments.data)
        if "speed" in parts:
            speed.run(100_000 if arguments.quick else 1_000_000, arguments.first_seed)


if __name__ == "__main__":
    main()
