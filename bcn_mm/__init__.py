"""A reproducibility harness for weakly-supervised video representation learning.

The names here are its Python API. Each is loaded when it is first used, since some take seconds.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from bcn_mm.core import repeatable as _repeatable

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "audit",
    "build_index",
    "compare",
    "fit",
    "load_classifier",
    "load_encoder",
    "load_index",
    "load_results",
]

if TYPE_CHECKING:
    from bcn_mm.apps.audit.labels import audit
    from bcn_mm.apps.compare.comparison import compare
    from bcn_mm.apps.fit.classifier import load_classifier
    from bcn_mm.apps.fit.fitting import fit
    from bcn_mm.apps.search.build import build_index
    from bcn_mm.apps.search.index import load_index
    from bcn_mm.core.errors import InputError
    from bcn_mm.encoders.notation import load_encoder
    from bcn_mm.results.overview import load_results
else:
    # By name, since every result's key follows this file's import statements.
    _HOMES = {
        "InputError": "core.errors",
        "audit": "apps.audit.labels",
        "build_index": "apps.search.build",
        "compare": "apps.compare.comparison",
        "fit": "apps.fit.fitting",
        "load_classifier": "apps.fit.classifier",
        "load_encoder": "encoders.notation",
        "load_index": "apps.search.index",
        "load_results": "results.overview",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


_repeatable.enter_if_asked()
