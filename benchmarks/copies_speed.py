"""How the CPU time of finding copies grows with ten times the pictures, beside that of intake.

python -m benchmarks.copies_speed DATA_DIR
"""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.copies import take_in
from benchmarks.copies_samples import card, saved
from saltic.index.store import Store
from saltic.jobs.copies import join_copies


def _cpu_s() -> float:
    """With that of the worker processes that have ended."""
    return sum(os.times()[:4])


def _milliseconds(files: list[bytes]) -> tuple[float, float]:
    """Per file, for intake and for finding copies."""
    with tempfile.TemporaryDirectory() as folder:
        store = Store.open(Path(folder))
        started = _cpu_s()
        take_in(store, files)
        stored = _cpu_s()
        join_copies(store)
        ended = _cpu_s()
        store.close()
    return (stored - started) / len(files) * 1000, (ended - stored) / len(files) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    photos = sorted(parser.parse_args().data.glob("corel5k/train/*.jpeg"))
    sets = {
        "photos": [path.read_bytes() for path in photos],
        "numbered cards": [saved(card(number)) for number in range(4000)],
    }
    _milliseconds(sets["numbered cards"][:10])  # Loading libraries is no part of the growth.
    print("| Pictures | Intake, ms each | Copies, ms each | At a tenth as many | Growth |")
    print("| --- " * 5 + "|")
    for name, files in sets.items():
        (_, few), (intake, many) = _milliseconds(files[: len(files) // 10]), _milliseconds(files)
        growth = many / few
        print(f"| {len(files):,} {name} | {intake:.2f} | {many:.2f} | {few:.2f} | {growth:.1f} |")


if __name__ == "__main__":
    main()
