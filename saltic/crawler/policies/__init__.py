"""The rules of a crawl, as plain functions and small objects that need no network."""
