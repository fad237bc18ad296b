"""Writing an import's results to the catalog in short transactions."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from saltic import dates
from saltic.crawler import reasons
from saltic.crawler.extraction import Document
from saltic.crawler.policies import usage_signals
from saltic.errors import PictureError
from saltic.imaging.limits import TOO_SMALL
from saltic.importer.archive_opt_outs import site_rules
from saltic.importer.archive_records import Record
from saltic.importer.archive_sightings import SHEET
from saltic.importer.folders import File
from saltic.importer.handover import stated_opt_outs
from saltic.importer.readers import UNREADABLE, Reading
from saltic.importer.summary import ImportSummary
from saltic.index.catalog import captures, failures, images, imports, outcomes, sightings
from saltic.index.catalog.captures import Capture, Mention, PageCapture
from saltic.index.catalog.imports import Imported
from saltic.index.catalog.opt_outs import Stated
from saltic.index.catalog.outcomes import Outcome, State
from saltic.index.outages import retry_on_outage
from saltic.index.store import Store
from saltic.jobs.intake import Admission, admit, page_failures
from saltic.jobs.intake_worker import StoredPicture
from saltic.jobs.pdf_intake import StoredPdf, picture_url
from saltic.opt_outs import RECORDED
from saltic.records import Context, Failure, Metadata, Sighting, shortened

BATCH_ROWS = 500
BATCH_S = 1.0
"""A picture is searchable, and safe from a crash, at most this long after the next one is read."""

_LONG_AGO = datetime(1900, 1, 1, tzinfo=UTC)
_FILE = Context(element="file")
_SIDECAR = "#sidecar"  # after a picture's URL, so that reading it again clears the failure
_DOCUMENT_TYPES = ("html", "css", "script", "json", "font")


@dataclass(frozen=True, slots=True)
class Source:
    """What an outcome is about: a file, or one record of an archive."""

    url: str
    file_url: str
    captured: datetime | None = None

    def outcome(self, state: State, reason: str = "", detail: str = "") -> Outcome:
        return Outcome(self.url, state, reason, detail, site=self.file_url, captured=self.captured)


@dataclass(slots=True)
class _Pending:
    pictures: list[tuple[StoredPicture, list[Sighting]]] = field(default_factory=list)
    files: dict[str, Imported] = field(default_factory=dict)
    held: dict[str, list[str]] = field(default_factory=dict)
    """The ids of the images that each file holds, by its URL."""
    sidecars: dict[str, Metadata] = field(default_factory=dict)
    failed: list[Failure] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    opt_outs: dict[str, Stated] = field(default_factory=dict)
    archived: captures.Batch = field(default_factory=captures.Batch)
    started: float = field(default_factory=time.monotonic)


class Recorder:
    """Gathers results. Each batch is stored together with the progress that it amounts to."""

    def __init__(self, store: Store, summary: ImportSummary) -> None:
        self._store = store
        self._summary = summary
        self._pending = _Pending()

    def add_file(self, file: File, kept: StoredPicture, reading: Reading) -> None:
        self._pending.held[file.url] = [kept.image.id]
        if reading.sidecar:
            self._pending.sidecars[kept.image.id] = reading.sidecar
        if names := ", ".join(reading.damaged_sidecars):
            failure = Failure(file.url + _SIDECAR, "damaged sidecar", names, file.url)
            self._note_failure(failure, Source(failure.url, file.url))
        self._add_picture(Source(file.url, file.url), kept, _sighting(file, _FILE))

    def add_exported(
        self, file: File, kept: StoredPicture, metadata: Metadata, seen: Sequence[Sighting]
    ) -> None:
        """Take a picture from another collection's export, with the places where it was found."""
        if metadata != kept.image.metadata:  # a sidecar told the sender more than the file does
            self._pending.sidecars[kept.image.id] = metadata
        self._pending.opt_outs |= stated_opt_outs(seen)
        self._add_picture(Source(file.url, file.url), kept, *seen)

    def add_pdf(self, file: File, pdf: StoredPdf) -> None:
        for kept, contexts in pdf.pictures.items():
            seen = (_sighting(file, context) for context in contexts)
            self._add_picture(Source(picture_url(file.url, kept), file.url), kept, *seen)
        self._pending.held[file.url] = [kept.image.id for kept in pdf.pictures]
        self._close_pdf(Source(file.url, file.url), pdf)

    def add_record(self, archive_url: str, record: Record, reading: Reading) -> None:
        """Take one record of an archive. Call `flush` before taking another archive's."""
        archived, source = self._pending.archived, Source(record.url, archive_url, record.captured)
        archived.file_url = archive_url
        self._note_opt_outs(record, reading)
        if record.redirect:
            archived.leads.append((record.url, record.redirect))
            self._pending.outcomes.append(source.outcome("other", "redirect", record.redirect))
        elif record.revisits:
            if not any(each in record.content_type for each in _DOCUMENT_TYPES):
                capture = Capture(record.url, record.captured, record.digest, None, record.revisits)
                archived.captures.append(capture)
            self._pending.outcomes.append(source.outcome("other", "revisit", record.revisits))
        elif (rules := site_rules(record.url, record.body)) is not None and record.body:
            archived.site_rules.append((record.url, record.captured, rules))
            self._pending.outcomes.append(source.outcome("other", "read for its opt-outs"))
        elif reading.picture:
            self._add_capture(archive_url, record.url, record, reading.picture)
        elif reading.pdf:
            for kept, contexts in reading.pdf.pictures.items():
                url = picture_url(record.url, kept)
                self._note_opt_outs(replace(record, url=url), reading)
                self._add_capture(archive_url, url, replace(record, digest=""), kept)
                archived.mentions += [Mention(url, record.captured, each) for each in contexts]
            self._close_pdf(source, reading.pdf)
        elif reading.document:
            self._add_document(source, record, reading.document)
            for kept, url in reading.inline:
                self._add_capture(archive_url, url, replace(record, digest=""), kept)
        else:
            if record.skipped in reasons.MISSING:
                archived.pages.append(PageCapture(record.url, record.captured, is_missing=True))
            self.skip(source, record.skipped or reasons.OTHER_FILE)

    def result(self, future: Future[Reading], source: Source) -> Reading | None:
        """What a worker read. None for a picture that failed or is too small, which is recorded."""
        try:
            return future.result()
        except PictureError as error:
            if error.reason == TOO_SMALL:
                self.skip(source, TOO_SMALL)
            else:
                within = source.file_url if source.captured else ""
                self.fail(Failure(source.url, error.reason, error.detail, within), source)
            return None

    def unreadable(self, url: str, error: OSError | PictureError) -> None:
        if isinstance(error, PictureError):
            self.fail(Failure(url, error.reason, error.detail))
        else:
            self.fail(Failure(url, UNREADABLE, error.strerror or ""))

    def skip(self, source: Source, reason: str) -> None:
        self._note_skip(source, reason)
        self._flush_if_due()

    def fail(self, failure: Failure, source: Source | None = None) -> None:
        self._note_failure(failure, source or Source(failure.url, failure.url))
        self._flush_if_due()

    def advance(self, file: Imported) -> None:
        """Note how much of a file has been added."""
        self._pending.files[file.url] = file
        self._flush_if_due()

    @retry_on_outage
    def set_private(self, archive_url: str, private: bool) -> None:
        """Say whether the public must be kept from what an archive holds."""
        with self._store.catalog.writing() as tx:
            captures.set_private(tx, archive_url, private)

    def flush(self) -> None:
        batch, self._pending = self._pending, _Pending()
        admission = self._write(batch)
        blocked = sum(kept.image.id in admission.blocked for kept, _ in batch.pictures)
        self._summary.new += len(admission.new)
        self._summary.known += len(batch.pictures) - len(admission.new) - blocked
        self._summary.skipped.update([reasons.REMOVED] * blocked)

    @retry_on_outage
    def _write(self, batch: _Pending) -> Admission:
        urls = [seen.url for _, places in batch.pictures for seen in places]
        urls += [
            e.context.page_url for _, seen in batch.pictures for e in seen if e.context.page_number
        ]
        urls += [url + _SIDECAR for url in batch.held]
        if batch.pictures:
            self._store.files.flush()
        with self._store.catalog.writing() as tx:
            sightings.note_opt_outs(tx, "response", batch.opt_outs)
            admission = admit(tx, self._store.files, batch.pictures, flushed=True)
            rows = admission.rows
            held = {url: {rows[e] for e in ids if e in rows} for url, ids in batch.held.items()}
            imports.retire_replaced(tx, held)
            images.set_sidecars(tx, {rows[e]: m for e, m in batch.sidecars.items() if e in rows})
            imports.save(tx, list(batch.files.values()))
            captures.add(tx, batch.archived)
            outcomes.record(tx, _as_admitted(batch.outcomes, admission))
            failures.clear(tx, urls + [url for url, file in batch.files.items() if file.finished])
            failures.record(tx, batch.failed)
        return admission

    def _flush_if_due(self) -> None:
        pending = self._pending
        rows = len(pending.outcomes) + len(pending.archived.mentions)
        if rows >= BATCH_ROWS or time.monotonic() - pending.started >= BATCH_S:
            self.flush()

    def _note_skip(self, source: Source, reason: str) -> None:
        self._summary.skipped[reason] += 1
        self._pending.outcomes.append(source.outcome("skipped", reason))

    def _note_failure(self, failure: Failure, source: Source) -> None:
        self._summary.fail(failure)
        self._pending.failed.append(failure)
        self._pending.outcomes.append(source.outcome("failed", failure.reason, failure.detail))

    def _note_opt_outs(self, record: Record, reading: Reading) -> None:
        if reading.picture or reading.document or reading.pdf:
            signals = usage_signals.of_headers(record.headers)
            signals |= RECORDED & reading.document.meta_robots if reading.document else set()
            held = self._pending.opt_outs.get(record.url)
            if not held or held.time <= record.captured:
                self._pending.opt_outs[record.url] = Stated(signals, record.captured)

    def _add_picture(self, source: Source, kept: StoredPicture, *seen: Sighting) -> None:
        self._pending.pictures.append((kept, list(seen)))
        self._pending.outcomes.append(replace(source.outcome("new"), image_id=kept.image.id))
        for each in page_failures(kept, source.url):
            self._note_failure(each, replace(source, url=each.url))

    def _close_pdf(self, source: Source, pdf: StoredPdf) -> None:
        """Note that a PDF was read, and what was left out of it."""
        if pdf.pictures or pdf.too_small or pdf.failures:
            self._pending.outcomes.append(source.outcome("other", "read for its pictures"))
        else:
            self._note_skip(source, "PDF without pictures")
        for each in pdf.too_small:
            self._note_skip(replace(source, url=each.url), each.reason)
        for each in pdf.failures:
            self._note_failure(replace(each, page_url=source.url), replace(source, url=each.url))

    def _add_capture(self, archive_url: str, url: str, record: Record, kept: StoredPicture) -> None:
        captured = record.captured
        modified = dates.parse(record.headers.get("last-modified", ""))
        capture = Capture(url, captured, record.digest, kept.image.id, modified=modified)
        self._pending.archived.captures.append(capture)
        # It stays private until the whole archive is read, since any record may show a login.
        seen = Sighting(url, captures.UNPLACED, captured, captured, private=True)
        self._add_picture(Source(url, archive_url, captured), kept, seen)

    def _add_document(self, source: Source, record: Record, document: Document) -> None:
        """Note what a document refers to. An archive may hold any of a picture's sizes."""
        archived, is_page = self._pending.archived, "html" in record.content_type
        self._summary.pages += is_page
        outcome = (
            source.outcome("read") if is_page else source.outcome("other", "read for its links")
        )
        self._pending.outcomes.append(outcome)
        if is_page and not (document.script_shell or record.is_truncated):
            shown = sum(each.context.element == "img" for each in document.pictures)
            archived.pages.append(PageCapture(record.url, record.captured, document.title, shown))
        for picture in document.pictures:
            context = picture.context
            # Of the mentions for one page the nearest in time counts, and the page's own should.
            captured = _LONG_AGO if context.element in ("sitemap", "feed") else record.captured
            for url in map(shortened, picture.urls):
                if context.element == "css" and not context.page_url:
                    archived.leads.append((record.url, url))
                else:
                    archived.mentions.append(Mention(url, captured, context))
        for link in (each for each in document.links if each.kind == "stylesheet"):
            if is_page:
                context = Context(record.url, document.title, SHEET)
                archived.mentions.append(Mention(link.url, record.captured, context))
            else:
                archived.leads.append((record.url, link.url))


def _sighting(file: File, context: Context) -> Sighting:
    now = datetime.now(UTC)
    return Sighting(file.url, replace(context, folders="/".join(file.folders)), now, now)


def _as_admitted(found: list[Outcome], admission: Admission) -> Iterator[Outcome]:
    """Correct the pictures' outcomes, once it is known which were new and which are blocked."""
    new = set(admission.new)
    for each in found:
        if each.image_id in admission.blocked:
            yield replace(each, state="skipped", reason=reasons.REMOVED, image_id="")
        else:
            is_known = each.image_id and each.image_id not in new
            yield replace(each, state="unchanged") if is_known else each
            new.discard(each.image_id)
