"""Looks inside a trained BCN: what its calibration does to the corpus's targets. Reporting draws the results."""
