"""What every benchmark is given, and the Markdown tables that it prints."""

import argparse
import sys
from pathlib import Path


def data_folder():
    """The command line's one argument."""
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    return parser.parse_args().data


def heading(*columns):
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("|", *(f"{cell} |" for cell in cells), flush=True)
