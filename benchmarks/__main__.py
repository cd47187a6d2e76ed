"""Run the benchmarks of every topic, or of those named, one after another.

python -m benchmarks [TOPIC ...] [--data FOLDER] [--cache FOLDER] [--peers PYTHON] [--rscript PATH] [--list]

A topic's `__init__.py` lists its `RUNS`: a module, and its arguments. `{data}` stands for the value of `--data`, and so
on. Arguments in square brackets are left out where that value is not given; any other run that needs it is skipped.
"""

import argparse
import pkgutil
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

FOLDER = Path(__file__).parent
TOPICS = [module.name for module in pkgutil.iter_modules([str(FOLDER)]) if module.ispkg]
PLACES = {
    "data": "the folder of public data sets",
    "cache": "a folder that keeps slow results between runs",
    "peers": "the Python of the peers' own environment",
    "rscript": "an Rscript that has biclust",
}


def arguments_of(run: str, places: dict[str, str]) -> list[str] | None:
    """The words of a run with the places filled in, or None if it needs one that was not given."""

    def can_fill(text: str) -> bool:
        return set(re.findall(r"{(\w+)}", text)) <= set(places)

    run = re.sub(r"\[(.*?)]", lambda optional: optional[1] if can_fill(optional[1]) else "", run)
    return [word.format(**places) for word in run.split()] if can_fill(run) else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
    for name, meaning in PLACES.items():
        parser.add_argument(f"--{name}", type=Path, help=meaning)
    parser.add_argument("--list", action="store_true", help="print the commands without running them")
    given = parser.parse_args()
    if unknown := set(given.topics) - set(TOPICS):
        parser.error(f"no topic is called {', '.join(sorted(unknown))}")
    places = {name: str(path.absolute()) for name in PLACES if (path := getattr(given, name))}
    failed = []
    for topic in given.topics or TOPICS:
        for run in import_module(f"benchmarks.{topic}").RUNS:
            if (words := arguments_of(run, places)) is None:
                print(f"Skipped, for want of an option: {topic}.{run}", flush=True)
                continue
            command = ["-m", f"benchmarks.{topic}.{words[0]}", *words[1:]]
            print(f"$ python {shlex.join(command)}", flush=True)
            if not given.list and subprocess.run([sys.executable, *command], cwd=FOLDER.parent).returncode:
                failed.append(shlex.join(command))
    for line in failed:
        print(f"Failed: python {line}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
