"""Saltic crawls sites for pictures, labels them by what they show, and searches them."""
