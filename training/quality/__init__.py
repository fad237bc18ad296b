"""Fitting the models behind `is:blurry`, `is:watermarked` and `is:placeholder`."""
