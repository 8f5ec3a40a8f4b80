"""What the terminal says of a study's results. It reads `metrics.json`, since the records can take seconds."""

import json

from bcn_mm.reporting.firing import firing_notes
from bcn_mm.results.firing import BRANCHES
from bcn_mm.study.params import Params

METRICS_FILE = "metrics.json"


def untested_lines(params: Params) -> list[str]:
    """On the rows of Table 3 in which calibration, or one of its branches, hardly fired."""
    path = params.reports / METRICS_FILE
    rows = json.loads(path.read_bytes()) if path.is_file() else {}
    rates = {row: {branch: values[branch] for branch in BRANCHES if branch in values} for row, values in rows.items()}
    return list(firing_notes(rates))
