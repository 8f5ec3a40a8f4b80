"""Released import paths that have moved. Each still works, with a DeprecationWarning."""

import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType

_BY_HAND, _SINGLE_CONFIG = "bcn_mm.study.by_hand", "bcn_mm.study.single_config"

# Old module -> old name -> its new module, or "module:name" if it was renamed too.
# The old module may be gone, or may still hold other names. Nothing is imported until a name is asked for.
MOVED: dict[str, dict[str, str]] = {
    "bcn_mm.corpus.downloader": dict.fromkeys(
        ["OPTIONS", "SILENT", "TIMEOUT_SECONDS", "youtube_dl"], "bcn_mm.corpus.sessions"
    ),
    "bcn_mm.evaluation.features": {
        **dict.fromkeys(
            ["PIXELS_PER_BATCH", "VideoEncoder", "embed_videos", "videos_per_batch"], "bcn_mm.encoders.checkpoint"
        ),
        "save_features": "bcn_mm.encoders.feature_file",
    },
    "bcn_mm.evaluation.inference": dict.fromkeys(
        ["VideoRows", "digest_weights", "map_videos"], "bcn_mm.encoders.batches"
    ),
    "bcn_mm.retrieval.evaluate": {"Examination": "bcn_mm.evaluation.protocols.retrieval"},
    "bcn_mm.retrieval.extractors": {
        **dict.fromkeys(["Extractor", "make_extractor"], "bcn_mm.retrieval.sources"),
        **dict.fromkeys(["ImageModel", "PretrainedBackbone", "Recognizer"], "bcn_mm.retrieval.sources:Extractor"),
        **dict.fromkeys(["PIXELS_AT_ONCE", "VIDEOS_AT_ONCE"], "bcn_mm.encoders.hub"),
    },
    "bcn_mm.evaluation.statistics": dict.fromkeys(
        ["ALPHA", "SMALLEST_P", "Estimate", "Outcomes", "estimate", "holm", "over_seeds"], "bcn_mm.statistics"
    ),
    "bcn_mm.reporting.scores": {"TOP": "bcn_mm.core.records", "Result": "bcn_mm.core.records:Record"},
    "bcn_mm.engine.config": dict.fromkeys(["MMACTION_PREFIX", "LOCATION_KEYS"], "bcn_mm.core.config_files"),
    "bcn_mm.study.prepare": dict.fromkeys(
        ["generate_data", "corpus_to_pack", "benchmark_to_pack", "read_source"], _BY_HAND
    ),
    "bcn_mm.study.corpora": dict.fromkeys(["remove_copies", "fingerprint_share", "record_corpus"], _BY_HAND),
    "bcn_mm.study.runs": {
        **dict.fromkeys(["profile_config", "train_method", "evaluate_group"], _BY_HAND),
        "evaluate_config": _SINGLE_CONFIG,
    },
    "bcn_mm.study.comparisons": dict.fromkeys(
        ["run_transfer", "run_baseline_seeds", "supervised_config", "Metrics"], _BY_HAND
    ),
    "bcn_mm.study.diagnose": {"diagnose": _BY_HAND},
    "bcn_mm.study.retrieval": {
        **dict.fromkeys(["retrieval_config", "run_study"], _BY_HAND),
        **dict.fromkeys(["train_config", "evaluate_model"], _SINGLE_CONFIG),
    },
    "bcn_mm.study.resume": dict.fromkeys(["TRAINING_CODE", "FINISHED", "LOCK_FILE"], __name__),
}

# Released constants that nothing in the package reads.
TRAINING_CODE = ("calibration", "networks", "models", "datasets", "engine")
FINISHED = "finished"
LOCK_FILE = Path("dvc.lock")


def install() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


def new_modules(path: str) -> list[str]:
    """The modules that now hold the code of `path`, which is an old module or one of its names."""
    module, _, name = path.rpartition(".")
    if name in MOVED.get(module, {}):
        return [_new_place(module, name)[0]]
    return sorted({_new_place(path, name)[0] for name in MOVED.get(path, {})})


def _new_place(module: str, name: str) -> tuple[str, str]:
    new_module, _, new_name = MOVED[module][name].partition(":")
    return new_module, new_name or name


def _serve_moved_names(module: ModuleType) -> None:
    own_lookup = vars(module).get("__getattr__")

    def lookup(name: str) -> object:
        if name in MOVED[module.__name__]:
            new_module, new_name = _new_place(module.__name__, name)
            message = f"{module.__name__}.{name} has moved to {new_module}.{new_name}"
            warnings.warn(message, DeprecationWarning, stacklevel=2)
            return getattr(import_module(new_module), new_name)
        if own_lookup:
            return own_lookup(name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = lookup


class _RemainingModule(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _serve_moved_names(module)


class _GoneModule(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        message = f"{module.__name__} has moved to {', '.join(new_modules(module.__name__))}"
        warnings.warn(message, DeprecationWarning, stacklevel=2)
        vars(module)["__all__"] = list(MOVED[module.__name__])
        _serve_moved_names(module)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in MOVED:
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin:
            spec.loader = _RemainingModule(name, spec.origin)
            return spec
        had_submodules = any(other.startswith(f"{name}.") for other in MOVED)
        return ModuleSpec(name, _GoneModule(name, __file__), is_package=had_submodules)
