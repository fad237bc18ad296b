"""What each table is worth, which decides how it is backed up and checked.

A test fails until a new table is named here. Meanwhile it is treated as irreplaceable.
"""

IRREPLACEABLE = frozenset(
    {
        # Where pictures were found, and what sites and archives said of them
        *("images", "sightings", "pages", "opt_outs", "private_archives"),
        # What people typed or decided
        *("corrections", "corrected_images", "corrected_text", "edits", "edited_images"),
        *("sets", "set_members", "copy_pins", "taught", "examples", "words"),
        *("trash", "blocks", "block_marks", "schedules", "saved_searches"),
        # What happened, and when
        *("crawls", "outcomes", "failures", "upload_imports", "publications"),
    }
)
"""Only a backup has these rows, so `saltic check` names what is wrong and deletes nothing."""

DERIVED = frozenset(
    {
        # Made again from the originals
        *("annotations", "labels", "printed_text", "vectors", "gps_checks"),
        *("copy_keys", "copy_links", "copy_reaches", "copy_progress"),
        *("family_links", "family_searches"),
        *("copy_absences", "copy_unverified", "changes", "change_stamps", "saved_matches"),
        # What a crawl works with, and what spares the next one work
        *("frontier", "mentions", "crawl_cookies", "crawl_tallies", "crawl_losses"),
        *("answers", "page_versions", "absences"),
        # The same for imports
        *("imported_files", "mount_points", "captures", "captures_due", "capture_leads"),
        *("capture_mentions", "capture_pages", "capture_site_rules"),
    }
)
"""These are backed up too, but `saltic check` may delete a row that is damaged."""

NEVER_COPIED = frozenset({"identity", "receipts", "hosts", "jobs"})
"""A backup or an upload keeps an identity of its own, so that no index follows the logs of both.

It gets no jobs, or serving a backup would set the original's crawls going a second time.
"""
