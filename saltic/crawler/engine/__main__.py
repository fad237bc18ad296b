"""A crawl's process. It reads its plan from stdin, and ends at once when stdin closes.

That is safe at any moment, so the one way to stop serves for Ctrl-C and for a killed parent.
"""

import asyncio
import os
import pickle
import sys
import threading
import traceback

from saltic.crawler.harvest.plan import Plan
from saltic.crawler.harvest.pool import Pool
from saltic.crawler.harvest.reading import Reader
from saltic.errors import SalticError
from saltic.index.store import Store
from saltic.jobs.keeping import Keeper
from saltic.jobs.workers import Workers


def main() -> None:
    report = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    error: Exception | None = None
    try:
        plan = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_end_with_parent, daemon=True).start()
        _crawl(plan)
    except (SalticError, EOFError) as caught:
        error = caught
    except Exception:
        error = RuntimeError(f"in the crawl's process:\n{traceback.format_exc()}")
    pickle.dump(error, report)
    report.flush()
    os._exit(0)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _crawl(plan: Plan) -> None:
    from saltic.crawler.engine import spider
    from saltic.crawler.harvest.ledger import Ledger

    store, options = Store.open(plan.folder, create=False), plan.options
    reader = Reader(Keeper(store.files, options.min_size), options.max_size)
    pool = Pool(Workers(reader, store.settings.workers), plan.folder, options.min_free_mb)
    asyncio.run(spider.run(Ledger(store, plan), pool))


if __name__ == "__main__":
    main()
