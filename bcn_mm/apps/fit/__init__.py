"""A classifier from noisy clips, in one file."""

DEFAULT_METHOD = "default"
