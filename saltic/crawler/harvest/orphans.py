"""Style sheets and manifests that an earlier crawl read, and that nothing links to any more."""

from dataclasses import replace

from saltic.crawler import reasons
from saltic.crawler.harvest import reading, routing
from saltic.crawler.harvest.tools import Tools
from saltic.crawler.harvest.visits import Visit
from saltic.index.catalog.answers import Answer
from saltic.index.catalog.frontier import DONE, Task


async def orphaned(tools: Tools, task: Task, previous: Answer | None) -> Visit | None:
    """It shares the fate of its page. None means that this is unknown, so it is read again."""
    page = replace(task, url=task.referrer, kind="page")
    fate = await tools.ledger.result(page)
    was_dropped = fate.state == "done" and await _has_shown_all(tools, page)
    if was_dropped or fate.reason in reasons.MISSING:
        return Visit(task, DONE, previous, Answer(task.url))
    left_out = fate.state in ("parked", "skipped") or tools.router.out_of_bounds(page)
    return Visit(task, DONE) if left_out else None


async def _has_shown_all(tools: Tools, page: Task) -> bool:
    """Whether a page was read whole, and so were the style sheets and manifests that it has."""
    answer = await tools.ledger.answer(page.url, "page")
    if not (answer and answer.reading and answer.findings) or answer.ban:
        return False
    found = reading.unpack(answer.findings)
    late = (link for link in found.links if link.kind in routing.LATE_KINDS)
    fates = [await tools.ledger.result(replace(page, url=e.url, kind=e.kind)) for e in late]
    return not found.script_shell and all(fate.state == "done" for fate in fates)
