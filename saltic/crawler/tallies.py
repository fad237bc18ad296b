"""The names of what a crawl counts for each site besides its outcomes, for its summary's notes."""

SIGHTINGS = "sightings"
SCRIPT_SHELLS = "script shells"
HIDING_MORE = "hiding more"
THUMBNAILS_ONLY = "thumbnails only"
MOVED = "moved:"
"""Followed by the site that a seed led to."""
