"""Redo the experiments of the BiclusTS paper and of the composite-source paper, and print our figures beside theirs.

python -m benchmarks.papers.run --data FOLDER [--out DIR] [--only segmentation|biclustering|drift]
"""

import argparse
from pathlib import Path

from benchmarks.papers import biclustering, composite_source, segmentation
from benchmarks.papers.data_sets import data_sets
from benchmarks.timing import equal_threads


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="the folder with snowboard.csv; without it, simulated sets only")
    parser.add_argument("--out", type=Path, help="a folder for the figures")
    parser.add_argument("--only", choices=["segmentation", "biclustering", "drift"])
    arguments = parser.parse_args()
    if arguments.out:
        arguments.out.mkdir(parents=True, exist_ok=True)
    with equal_threads(1):
        if arguments.only in (None, "segmentation"):
            segmentation.run(data_sets(arguments.data))
        if arguments.only in (None, "biclustering"):
            biclustering.run(data_sets(arguments.data), arguments.out)
        if arguments.only in (None, "drift"):
            composite_source.main(arguments.out)


if __name__ == "__main__":
    main()
