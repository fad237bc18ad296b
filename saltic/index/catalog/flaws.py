"""What is wrong with each image, once all that annotators and people say of it is weighed."""

from collections.abc import Collection, Mapping

from saltic.index.catalog import annotations
from saltic.index.catalog.schema import Transaction
from saltic.index.label_forms import label_key
from saltic.records import CORRECTABLE_FLAWS, Flaw


def standing(
    tx: Transaction, rows: Collection[int], verdicts: Mapping[int, Mapping[str, bool]]
) -> dict[int, dict[Flaw, float]]:
    """The probability of each flaw that has been judged, given `corrections.verdicts`.

    A person settles a flaw by adding or rejecting the label of its name.
    """
    found = annotations.flaws_of(tx, rows)
    named = {label_key(flaw): flaw for flaw in CORRECTABLE_FLAWS} if verdicts else {}
    for row, said in verdicts.items():
        for label, accepted in said.items():
            if flaw := named.get(label_key(label)):
                found[row][flaw] = float(accepted)
    return found
