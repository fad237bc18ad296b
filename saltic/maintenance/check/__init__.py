"""`saltic check`: verify all that a collection holds, and repair what is derived."""

from saltic.index.search_index.follower import SearchIndex
from saltic.index.store import Store
from saltic.maintenance.check import catalog, leftovers, pictures
from saltic.maintenance.check.report import Problem, Report
from saltic.records import Progress, silent

__all__ = ["Problem", "Report", "check"]


def check(store: Store, index: SearchIndex, progress: Progress = silent) -> Report:
    """Verify and repair a collection, even one in use. A read-only one is only verified."""
    report = Report(repairing=not store.catalog.read_only)
    if not (catalog.is_readable(store, report) and catalog.verify_values(store, report)):
        return report  # repairs that trusted a corrupt catalog could make things worse
    if report.repairing:
        leftovers.clear(store, report)
    pictures.verify(store, report, progress)
    catalog.verify(store, report)
    if report.repairing:
        for difference in index.audit(progress):
            report.repairable(Problem("index", difference))
    return report
