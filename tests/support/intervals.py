"""An interval as a page writes it: with ±, or as its two ends."""

import re

INTERVAL = r" (?:± [\d.]+|\\\[[-+\d.]+, [-+\d.]+\\\])"


def without_intervals(text):
    return re.sub(INTERVAL, "", text)
