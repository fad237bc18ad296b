"""One run of annotation: its summary, and the models that are being prepared for it."""

import logging
import threading
from collections import Counter
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

from saltic.annotator import registry
from saltic.errors import ModelUnavailableError
from saltic.index.catalog import taught
from saltic.index.catalog.schema import Transaction
from saltic.index.outages import retry_on_outage
from saltic.index.store import Store
from saltic.jobs.annotation_worker import (
    Pool,
    Preparation,
)
from saltic.records import Progress

log = logging.getLogger(__name__)

_CACHED_MODEL_S = 0.2


@dataclass(slots=True)
class AnnotationSummary:
    """What one run of annotation did, counted by annotator."""

    annotated: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    unavailable: dict[str, str] = field(default_factory=dict)
    """Why an annotator's model could not be had, which left its work pending."""
    stopped: bool = False
    """Whether it was asked to stop, which may have left work pending too."""


class Run:
    """What the stages of one call to `annotate` share."""

    def __init__(
        self,
        store: Store,
        pool: Pool,
        progress: Progress,
        stop: threading.Event,
        *,
        gives_way: bool,
    ) -> None:
        self.store, self.pool, self.progress, self.stop = store, pool, progress, stop
        self.gives_way = gives_way
        """Whether to wait for a process that does the same work. A cluster is too fast for that."""
        self.summary = AnnotationSummary()
        self.embedder = registry.embedder(store.settings)
        self.is_waiting = False
        """Whether, in this round, a stage with work to do had to wait for a model or a process."""
        self._preparations: dict[Preparation, Future[None]] = {}
        self._taught = self._taught_now()

    def has_lost(self, tx: Transaction, annotator: str) -> bool:
        """Whether this is a taught annotator that has been retrained or deleted meanwhile."""
        return self._taught.get(annotator) != taught.versions(tx).get(annotator)

    def is_prepared(self, prepare: Preparation) -> bool:
        """Whether `prepare` has finished. The first call starts it, while other stages carry on.

        Raises `ModelUnavailableError` if it did.
        """
        if prepare not in self._preparations:
            started = self._preparations[prepare] = Future()
            # A daemon thread, so that Ctrl-C need not wait for a download.
            threading.Thread(target=self._prepare, args=[prepare, started], daemon=True).start()
            wait([started], _CACHED_MODEL_S)  # so that a cached model costs no stage its place
        prepared = self._preparations[prepare]
        return prepared.done() and prepared.result() is None

    def leave_pending(self, annotator: str, error: ModelUnavailableError) -> None:
        unavailable = self.summary.unavailable
        if str(error) not in unavailable.values():  # Several annotators may lack one model.
            log.warning(
                "The work of %s is left pending for `saltic annotate`: %s", annotator, error
            )
        unavailable[annotator] = str(error)

    @retry_on_outage
    def _taught_now(self) -> dict[str, str]:
        with self.store.catalog.reading() as tx:
            return taught.versions(tx)

    def _prepare(self, prepare: Preparation, prepared: Future[None]) -> None:
        try:
            prepare(self.progress)
        except Exception as error:
            prepared.set_exception(error)
        else:
            prepared.set_result(None)
