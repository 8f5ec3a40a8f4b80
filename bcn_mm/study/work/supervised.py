"""Fine-tuning and the supervised baselines, each on one benchmark."""

from pathlib import Path

from mmengine.config import Config

from bcn_mm.evaluation.settings import Benchmark, LinearProtocol
from bcn_mm.study.work.resume import Unfinished, resume_folder


def write_fine_tuned(
    config: Config, name: str, pack: Path, splits: tuple[int, ...], checkpoint: Path, unfinished: Unfinished, path: Path
) -> None:
    from mmengine.dist import is_main_process

    from bcn_mm.engine.config import with_imports
    from bcn_mm.evaluation.protocols.finetune import fine_tune

    with resume_folder(*unfinished) as folder:
        config.resume_folder = str(folder)
        record = fine_tune(with_imports(config), name, _benchmark(pack, splits), checkpoint)
        if is_main_process():
            record.save(path)


def write_baseline(
    config: Config,
    name: str,
    pack: Path,
    splits: tuple[int, ...],
    checkpoint: str | None,
    unfinished: Unfinished,
    path: Path,
) -> None:
    from mmengine.dist import is_main_process

    from bcn_mm.engine.config import with_imports
    from bcn_mm.evaluation.protocols.finetune import run_baseline

    with resume_folder(*unfinished) as folder:
        config.resume_folder = str(folder)
        record = run_baseline(with_imports(config), name, _benchmark(pack, splits), checkpoint)
        if is_main_process():
            record.save(path)


def _benchmark(pack: Path, splits: tuple[int, ...]) -> Benchmark:
    return Benchmark(str(pack), "pack", protocol=LinearProtocol(splits=splits))
