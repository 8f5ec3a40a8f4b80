"""Importing this loads the large libraries, and of our code that decides a result only the choice of device.

A stage imports the rest itself, so that it runs what its key says even if a file was edited in the meantime.
"""

import runpy
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from bcn_mm.core.code import digest_code
from bcn_mm.core.errors import InputError

_LIBRARIES = (
    "matplotlib.figure",
    "mmaction.datasets",
    "mmaction.engine",
    "mmaction.evaluation",
    "mmaction.models",
    "mmaction.visualization",
    "mmengine.runner",
    "pandas",
    "scipy.stats",
    "torch._dynamo",
    "transformers.modeling_utils",
    "transformers.models.auto.modeling_auto",
)

# By its path, since importing it would import our models too.
runpy.run_path(str(Path(__file__).parents[1] / "models" / "compat.py"))
for _library in _LIBRARIES:
    import_module(_library)
# Parsed for the keys once. A stage parses again what has changed, and names what is broken.
with suppress(InputError):
    digest_code(["bcn_mm.cli.main"])
