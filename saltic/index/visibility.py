"""Which sightings the public may see."""

from saltic.opt_outs import AGAINST_SEARCH
from saltic.records import Sighting


def is_public(sighting: Sighting) -> bool:
    """Whether the public sees it when the owner has not chosen what to publish."""
    return is_publishable(sighting) and not sighting.gone


def is_publishable(sighting: Sighting) -> bool:
    """Whether the owner may choose to publish it."""
    return not sighting.private and AGAINST_SEARCH.isdisjoint(sighting.opt_outs)


def is_local(sighting: Sighting) -> bool:
    return sighting.url.startswith("file:")
