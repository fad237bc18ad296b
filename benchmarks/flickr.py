"""The Flickr8k photos and their captions."""

import csv


def photos(data):
    return sorted((data / "flickr8k/images").iterdir())


def captions(data):
    """Each photo's path with its five captions."""
    found = {}
    with (data / "flickr8k/captions.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            found.setdefault(data / "flickr8k/images" / row["image"], []).append(row["caption"])
    return found
