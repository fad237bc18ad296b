"""Dividing an export into training, validation and test sets."""

import hashlib
import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np

from saltic.errors import InputError
from saltic.index.search_index.shards import Array
from saltic.index.search_index.snapshot import Snapshot

_NAMES = {2: ("train", "test"), 3: ("train", "validation", "test")}
_SHARE = re.compile(r"\s*([0-9]{0,3}\.?[0-9]{1,6})\s*%?\s*")
_ROUNDING = Fraction(1, 1000)  # so that 33.3/33.3/33.3 adds up
# A split may exceed its share by two percentage points. With less, a removal moves more pictures.
_FAMILIES_PER_SLACK = 50


def shares(split: str | Sequence[float]) -> dict[str, Fraction]:
    """Read "80/10/10", "80/20" or (0.8, 0.2) as each split's share. An empty split is left out."""
    parts = split.split("/") if isinstance(split, str) else [f"{each:f}" for each in split]
    numbers = [Fraction(found[1]) for part in parts if (found := _SHARE.fullmatch(part))]
    total = sum(numbers, Fraction())
    adds_up = any(abs(total - whole) <= _ROUNDING * whole for whole in (1, 100))
    if len(numbers) != len(parts) or len(parts) not in _NAMES or not adds_up:
        raise InputError(
            f"split cannot be {split!r}; give two or three shares that add up to 100, "
            "such as 80/10/10"
        )
    return {name: n / total for name, n in zip(_NAMES[len(parts)], numbers, strict=True) if n}


def assign(
    snapshot: Snapshot, rows: Array, classes: Array, wanted: Mapping[str, Fraction], seed: int
) -> Array:
    """For each image of the collection, the position in `wanted` of its split.

    Only the entries of `rows`, the exported images, mean anything. `classes` has each image's
    class. A family that spans classes counts towards that of its oldest exported picture.
    """
    pictures, founders, rows = snapshot.pictures, snapshot.families.founders, np.sort(rows)
    families, first = np.unique(founders[rows], return_index=True)
    by_class = defaultdict(list)
    for family, class_ in zip(families.tolist(), classes[rows[first]].tolist(), strict=True):
        by_class[class_].append(family)
    chosen = np.zeros(pictures.size, np.int8)
    for members in by_class.values():
        chosen[members] = list(deal(map(pictures.id, members), list(wanted.values()), seed))
    return np.asarray(chosen[founders])


def deal(ids: Iterable[str], wanted: Sequence[Fraction], seed: int) -> Iterator[int]:
    """Yield the number of a split for each id, given in order of arrival.

    An id goes where its hash points unless that split is full, and then to the split that is
    furthest behind, as in the "big stick" design of clinical trials. A hash alone would leave a
    small class without test pictures, and dealing in turn would move everything after a removal.
    No choice depends on a later id, so new pictures move none.
    """
    scale = math.lcm(*(each.denominator for each in wanted))
    weights = [int(each * scale) for each in wanted]
    bounds = list(itertools.accumulate(weights))
    counts: Counter[int] = Counter()
    for dealt, id_ in enumerate(ids, 1):
        draw = int.from_bytes(hashlib.sha256(f"{seed}/{id_}".encode()).digest()) % scale
        split = sum(draw >= bound for bound in bounds)
        behind = [weight * dealt - counts[n] * scale for n, weight in enumerate(weights)]
        if behind[split] + dealt // _FAMILIES_PER_SLACK * scale <= 0:
            split = behind.index(max(behind))
        counts[split] += 1
        yield split
