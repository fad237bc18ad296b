"""The first catalog."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
ROW = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:

    op.create_table(
        "blocks",
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("picture", sa.String(length=64), nullable=False),
        sa.Column("url", TEXT, nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_blocks")),
    )
    op.create_table(
        "capture_leads",
        sa.Column("source", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("target", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("source", "target", name=op.f("pk_capture_leads")),
    )
    with op.batch_alter_table("capture_leads", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_capture_leads_target"), ["target"], unique=False)

    op.create_table(
        "capture_mentions",
        sa.Column("address", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("page_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("captured", sa.DateTime(), nullable=False),
        sa.Column("context", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint(
            "address", "page_key", "captured", name=op.f("pk_capture_mentions")
        ),
    )
    op.create_table(
        "captures",
        sa.Column("address", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("captured", sa.DateTime(), nullable=False),
        sa.Column("digest_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("url", TEXT, nullable=False),
        sa.Column("file_key", sa.BigInteger(), nullable=False),
        sa.Column("repeats", sa.BigInteger(), nullable=True),
        sa.Column("image_id", sa.String(length=64), nullable=True),
        sa.PrimaryKeyConstraint("address", "captured", "digest_key", name=op.f("pk_captures")),
    )
    with op.batch_alter_table("captures", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_captures_digest_key_image_id"), ["digest_key", "image_id"], unique=False
        )
        batch_op.create_index(batch_op.f("ix_captures_file_key"), ["file_key"], unique=False)
        batch_op.create_index(batch_op.f("ix_captures_image_id"), ["image_id"], unique=False)

    op.create_table(
        "captures_due",
        sa.Column("address", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("marked_ns", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("address", name=op.f("pk_captures_due")),
    )
    op.create_table(
        "changes",
        sa.Column("part", sa.SmallInteger(), nullable=False),
        sa.Column("image_row", ROW, nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("part", "image_row", name=op.f("pk_changes")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("changes", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_changes_position"), ["position"], unique=False)

    op.create_table(
        "copy_keys",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("image_row", ROW, nullable=False),
        sa.PrimaryKeyConstraint("key", "image_row", name=op.f("pk_copy_keys")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "copy_progress",
        sa.Column("id", sa.SmallInteger(), autoincrement=False, nullable=False),
        sa.Column("last_row", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_copy_progress")),
    )
    op.create_table(
        "corrections",
        sa.Column("row", ROW, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("accepted", sa.Boolean(), nullable=False),
        sa.Column("made", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("row", name=op.f("pk_corrections")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "crawls",
        sa.Column("id", ROW, nullable=False),
        sa.Column("command", sa.BigInteger(), nullable=False),
        sa.Column("seeds", sa.JSON(), nullable=False),
        sa.Column("list_name", TEXT, nullable=False),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("started", sa.DateTime(), nullable=False),
        sa.Column("updated", sa.DateTime(), nullable=False),
        sa.Column("state", TEXT, nullable=False),
        sa.Column("message", TEXT, nullable=False),
        sa.Column("runner", TEXT, nullable=False),
        sa.Column("seeded", sa.Boolean(), nullable=False),
        sa.Column("stop_requested", sa.Boolean(), nullable=False),
        sa.Column("sites", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_crawls")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("crawls", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_crawls_command"), ["command"], unique=False)

    op.create_table(
        "failures",
        sa.Column("url_key", sa.BigInteger(), nullable=False),
        sa.Column("page_key", sa.BigInteger(), nullable=False),
        sa.Column("crawl_id", ROW, nullable=True),
        sa.Column("site", TEXT, nullable=False),
        sa.Column("url", TEXT, nullable=False),
        sa.Column("reason", TEXT, nullable=False),
        sa.Column("detail", TEXT, nullable=False),
        sa.Column("page_url", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("url_key", "page_key", name=op.f("pk_failures")),
    )
    with op.batch_alter_table("failures", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_failures_crawl_id"), ["crawl_id"], unique=False)

    op.create_table(
        "hosts",
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("free_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_hosts")),
    )
    op.create_table(
        "identity",
        sa.Column("uuid", sa.String(length=32), nullable=False),
        sa.PrimaryKeyConstraint("uuid", name=op.f("pk_identity")),
    )
    op.create_table(
        "images",
        sa.Column("row", ROW, autoincrement=False, nullable=False),
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("format", sa.Text(), nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.Column("bytes", sa.BigInteger(), nullable=False),
        sa.Column("metadata", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("copy_group", sa.BigInteger(), nullable=False),
        sa.Column("fingerprint", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("row", name=op.f("pk_images")),
        sa.UniqueConstraint("id", name=op.f("uq_images_id")),
    )
    with op.batch_alter_table("images", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_images_copy_group"), ["copy_group"], unique=False)

    op.create_table(
        "imported_files",
        sa.Column("url_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("url", TEXT, nullable=False),
        sa.Column("version", TEXT, nullable=False),
        sa.Column("min_size_px", sa.BigInteger(), nullable=False),
        sa.Column("image_id", sa.String(length=64), nullable=True),
        sa.Column("records", sa.BigInteger(), nullable=False),
        sa.Column("finished", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("url_key", name=op.f("pk_imported_files")),
    )
    op.create_table(
        "receipts",
        sa.Column("token", sa.String(length=32), nullable=False),
        sa.Column("issued", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("token", name=op.f("pk_receipts")),
    )
    with op.batch_alter_table("receipts", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_receipts_issued"), ["issued"], unique=False)

    op.create_table(
        "taught",
        sa.Column("name", TEXT, nullable=False),
        sa.Column("features", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("classes", sa.JSON(), nullable=False),
        sa.Column("model", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_taught")),
    )
    op.create_table(
        "words",
        sa.Column("word", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("word", name=op.f("pk_words")),
    )
    op.create_table(
        "annotations",
        sa.Column("image_row", ROW, autoincrement=False, nullable=False),
        sa.Column("annotator", TEXT, nullable=False),
        sa.Column("version", TEXT, nullable=False),
        sa.Column("error", TEXT, nullable=True),
        sa.Column("colors", sa.Text(), nullable=False),
        sa.Column("regions", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["image_row"], ["images.row"], name=op.f("fk_annotations_image_row"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("image_row", "annotator", name=op.f("pk_annotations")),
    )
    op.create_table(
        "answers",
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("url", TEXT, nullable=False),
        sa.Column("etag", TEXT, nullable=False),
        sa.Column("modified", TEXT, nullable=False),
        sa.Column("reading", TEXT, nullable=False),
        sa.Column("image_row", ROW, nullable=True),
        sa.Column("home_key", sa.BigInteger(), nullable=True),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("referrer", TEXT, nullable=False),
        sa.Column("title", TEXT, nullable=False),
        sa.Column("ban", TEXT, nullable=False),
        sa.Column("named", sa.LargeBinary(), nullable=False),
        sa.Column("findings", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["image_row"], ["images.row"], name=op.f("fk_answers_image_row"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_answers")),
    )
    with op.batch_alter_table("answers", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_answers_home_key"), ["home_key"], unique=False)
        batch_op.create_index(batch_op.f("ix_answers_image_row"), ["image_row"], unique=False)

    op.create_table(
        "block_marks",
        sa.Column("mark", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("block_id", sa.String(length=64), nullable=False),
        sa.ForeignKeyConstraint(
            ["block_id"], ["blocks.id"], name=op.f("fk_block_marks_block_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("mark", "block_id", name=op.f("pk_block_marks")),
    )
    with op.batch_alter_table("block_marks", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_block_marks_block_id"), ["block_id"], unique=False)

    op.create_table(
        "copy_links",
        sa.Column("image_row", ROW, autoincrement=False, nullable=False),
        sa.Column("better_row", ROW, nullable=False),
        sa.Column("difference", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(
            ["better_row"],
            ["images.row"],
            name=op.f("fk_copy_links_better_row"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["image_row"], ["images.row"], name=op.f("fk_copy_links_image_row"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("image_row", "better_row", name=op.f("pk_copy_links")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("copy_links", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_copy_links_better_row"), ["better_row"], unique=False)

    op.create_table(
        "copy_reaches",
        sa.Column("image_row", ROW, autoincrement=False, nullable=False),
        sa.Column("distances", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["image_row"],
            ["images.row"],
            name=op.f("fk_copy_reaches_image_row"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("image_row", name=op.f("pk_copy_reaches")),
    )
    op.create_table(
        "corrected_images",
        sa.Column("image_row", ROW, autoincrement=False, nullable=False),
        sa.Column("correction", ROW, nullable=False),
        sa.ForeignKeyConstraint(
            ["correction"],
            ["corrections.row"],
            name=op.f("fk_corrected_images_correction"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["image_row"],
            ["images.row"],
            name=op.f("fk_corrected_images_image_row"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("image_row", "correction", name=op.f("pk_corrected_images")),
    )
    with op.batch_alter_table("corrected_images", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_corrected_images_correction"), ["correction"], unique=False
        )

    op.create_table(
        "crawl_losses",
        sa.Column("crawl_id", ROW, autoincrement=False, nullable=False),
        sa.Column("site", TEXT, nullable=False),
        sa.Column("image_row", ROW, autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["crawl_id"], ["crawls.id"], name=op.f("fk_crawl_losses_crawl_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["image_row"],
            ["images.row"],
            name=op.f("fk_crawl_losses_image_row"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("crawl_id", "site", "image_row", name=op.f("pk_crawl_losses")),
    )
    with op.batch_alter_table("crawl_losses", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_crawl_losses_image_row"), ["image_row"], unique=False)

    op.create_table(
        "crawl_tallies",
        sa.Column("crawl_id", ROW, autoincrement=False, nullable=False),
        sa.Column("site", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["crawl_id"], ["crawls.id"], name=op.f("fk_crawl_tallies_crawl_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("crawl_id", "site", "name", name=op.f("pk_crawl_tallies")),
    )
    op.create_table(
        "examples",
        sa.Column("annotator", TEXT, nullable=False),
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("image_row", ROW, nullable=True),
        sa.Column("picture", sa.LargeBinary(), nullable=True),
        sa.Column("vector_model", TEXT, nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["annotator"], ["taught.name"], name=op.f("fk_examples_annotator"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["image_row"], ["images.row"], name=op.f("fk_examples_image_row"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("annotator", "id", name=op.f("pk_examples")),
    )
    with op.batch_alter_table("examples", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_examples_image_row"), ["image_row"], unique=False)

    op.create_table(
        "frontier",
        sa.Column("crawl_id", ROW, autoincrement=False, nullable=False),
        sa.Column("key", sa.BigInteger(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("lane", TEXT, nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("site", TEXT, nullable=False),
        sa.Column("task", sa.LargeBinary(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("detail", TEXT, nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["crawl_id"], ["crawls.id"], name=op.f("fk_frontier_crawl_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("crawl_id", "key", name=op.f("pk_frontier")),
    )
    with op.batch_alter_table("frontier", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_frontier_crawl_id_state_lane_rank_position"),
            ["crawl_id", "state", "lane", "rank", "position"],
            unique=False,
        )

    op.create_table(
        "labels",
        sa.Column("image_row", ROW, autoincrement=False, nullable=False),
        sa.Column("annotator", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("area", sa.Double(), nullable=True),
        sa.Column("x", sa.Double(), nullable=True),
        sa.Column("y", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["image_row"], ["images.row"], name=op.f("fk_labels_image_row"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("image_row", "annotator", "name", name=op.f("pk_labels")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "mentions",
        sa.Column("crawl_id", ROW, autoincrement=False, nullable=False),
        sa.Column("waits_for", sa.BigInteger(), nullable=False),
        sa.Column("mention", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["crawl_id"], ["crawls.id"], name=op.f("fk_mentions_crawl_id"), ondelete="CASCADE"
        ),
    )
    with op.batch_alter_table("mentions", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_mentions_crawl_id_waits_for"), ["crawl_id", "waits_for"], unique=False
        )

    op.create_table(
        "sightings",
        sa.Column("row", ROW, nullable=False),
        sa.Column("image_row", ROW, autoincrement=False, nullable=False),
        sa.Column("identity", sa.BigInteger(), nullable=False),
        sa.Column("url_key", sa.BigInteger(), nullable=False),
        sa.Column("page_key", sa.BigInteger(), nullable=False),
        sa.Column("url", TEXT, nullable=False),
        sa.Column("page_url", TEXT, nullable=False),
        sa.Column("page_title", TEXT, nullable=False),
        sa.Column("element", TEXT, nullable=False),
        sa.Column("alt", TEXT, nullable=True),
        sa.Column("title", TEXT, nullable=False),
        sa.Column("caption", TEXT, nullable=False),
        sa.Column("heading", TEXT, nullable=False),
        sa.Column("nearby", TEXT, nullable=False),
        sa.Column("license", TEXT, nullable=False),
        sa.Column("license_scope", TEXT, nullable=False),
        sa.Column("creator", TEXT, nullable=False),
        sa.Column("embedded_url", TEXT, nullable=False),
        sa.Column("embedded_bytes", sa.BigInteger(), nullable=True),
        sa.Column("first_seen", sa.DateTime(), nullable=False),
        sa.Column("last_seen", sa.DateTime(), nullable=False),
        sa.Column("gone", sa.Boolean(), nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["image_row"], ["images.row"], name=op.f("fk_sightings_image_row"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("row", name=op.f("pk_sightings")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("sightings", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_sightings_identity"), ["identity"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_sightings_image_row_position"), ["image_row", "position"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_sightings_page_key_url_key"), ["page_key", "url_key"], unique=False
        )
        batch_op.create_index(batch_op.f("ix_sightings_url_key"), ["url_key"], unique=False)

    op.create_table(
        "vectors",
        sa.Column("image_row", ROW, autoincrement=False, nullable=False),
        sa.Column("model", TEXT, nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["image_row"], ["images.row"], name=op.f("fk_vectors_image_row"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("image_row", name=op.f("pk_vectors")),
    )
