"""Rebuilds the blob models from public data: `python -m training.blobs DATA_DIR`."""
