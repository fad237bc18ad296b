"""The part of `saltic check` that looks for corruption and inconsistencies in the catalog."""

from collections.abc import Iterable

from saltic.annotator.embedding import Concepts
from saltic.errors import CollectionError
from saltic.index.catalog import damage, integrity
from saltic.index.catalog.schema import batches
from saltic.index.outages import OutageError
from saltic.index.store import Store
from saltic.maintenance.check.report import Problem, Report

_BATCH_ROWS = 2000


def is_readable(store: Store, report: Report) -> bool:
    try:
        with store.catalog.reading() as tx:
            faults = integrity.corruption(tx)
    except OutageError:
        raise
    except CollectionError as error:
        faults = [str(error)]
    report.damaged += [Problem("catalog", fault) for fault in faults]
    return not faults


def verify_values(store: Store, report: Report) -> bool:
    """Find and repair unreadable values, and return whether the rest can be checked."""
    _look_for(damage.flaws(), store, report)
    return report.repairing or report.ok


def verify(store: Store, report: Report) -> None:
    """Find and repair inconsistencies."""
    _look_for(integrity.flaws(Concepts.name), store, report)


def _look_for(flaws: Iterable[integrity.Flaw], store: Store, report: Report) -> None:
    """Each kind takes one transaction, so another process's half-done work never looks like one."""
    for flaw in flaws:
        with store.catalog.reading() as tx:
            rows = flaw.find(tx)
        if not rows:
            continue
        problem = Problem("catalog", f"{flaw.description}: {len(rows):,}")
        if not flaw.mend:
            report.damaged.append(problem)
        elif report.repairable(problem):
            for batch in batches(rows, _BATCH_ROWS):
                with store.catalog.writing() as tx:
                    flaw.mend(tx, batch)
