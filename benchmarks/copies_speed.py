"""How the CPU time of finding copies grows with ten times the pictures, beside that of intake.

python -m benchmarks.copies_speed DATA_DIR
"""

import tempfile
from pathlib import Path

from benchmarks.copies import take_in
from benchmarks.copies_samples import card, saved
from benchmarks.measuring import cpu_s
from benchmarks.report import data_folder, heading, row
from saltic.index.store import Store
from saltic.jobs.copies import join_copies


def _milliseconds(files: list[bytes]) -> tuple[float, float]:
    """Per file, for intake and for finding copies."""
    with tempfile.TemporaryDirectory() as folder:
        store = Store.open(Path(folder))
        started = cpu_s()
        take_in(store, files)
        stored = cpu_s()
        join_copies(store)
        ended = cpu_s()
        store.close()
    return (stored - started) / len(files) * 1000, (ended - stored) / len(files) * 1000


def main() -> None:
    photos = sorted(data_folder().glob("corel5k/train/*.jpeg"))
    sets = {
        "photos": [path.read_bytes() for path in photos],
        "numbered cards": [saved(card(number)) for number in range(4000)],
    }
    _milliseconds(sets["numbered cards"][:10])  # Loading libraries is no part of the growth.
    heading("Pictures", "Intake, ms each", "Copies, ms each", "At a tenth as many", "Growth")
    for name, files in sets.items():
        (_, few), (intake, many) = _milliseconds(files[: len(files) // 10]), _milliseconds(files)
        times = (f"{each:.2f}" for each in (intake, many, few))
        row(f"{len(files):,} {name}", *times, f"{many / few:.1f}")


if __name__ == "__main__":
    main()
