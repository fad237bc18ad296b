"""Makes this release pass for a later one, with one more revision."""

from pathlib import Path

from saltic import migrations


def pretend(set_attribute=setattr):
    set_attribute(migrations, "VERSIONS", [*migrations.VERSIONS, Path(__file__).parent / "future"])
    set_attribute(migrations, "HEAD", "9999")
