"""Annotators: arrays in, records out, no database."""
