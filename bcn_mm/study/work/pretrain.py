"""One pre-training run."""

import shutil
from pathlib import Path

from mmengine.config import Config

from bcn_mm.core.files import atomic_file
from bcn_mm.study.work.resume import Unfinished, resume_folder


def write_checkpoint(config: Config, unfinished: Unfinished, checkpoint: Path) -> None:
    """An interrupted run is continued."""
    from mmengine.dist import is_main_process

    from bcn_mm.engine.checkpoint import DEFAULT_NAME
    from bcn_mm.engine.config import with_imports
    from bcn_mm.engine.train import train

    with resume_folder(*unfinished) as folder:
        config.resume = True
        config.default_hooks.checkpoint.path = str(folder / DEFAULT_NAME)
        trained = train(with_imports(config))
        if is_main_process():
            with atomic_file(checkpoint) as temporary:
                shutil.copyfile(trained, temporary)
