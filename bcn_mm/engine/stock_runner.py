"""mmengine's own `Runner.from_cfg` builds a pre-training config's run as `mim train` does.

The head takes its sizes from the data before the model is built, which no hook is early enough for.
"""

from copy import deepcopy
from pathlib import Path

from mmengine.config import Config
from mmengine.runner import Runner

from bcn_mm.core.config_files import name_method, usual_work_dir
from bcn_mm.engine.distributed import join
from bcn_mm.engine.loop import TwoStageLoop
from bcn_mm.engine.train import build_runner

_stock_from_cfg = vars(Runner)["from_cfg"].__func__


def _from_cfg(cls: type[Runner], cfg: Config | dict[str, object]) -> Runner:
    """Any other config, and any subclass of the runner, stays with mmengine."""
    loop = cfg.get("train_cfg")
    if cls is not Runner or not isinstance(loop, dict) or loop.get("type") != TwoStageLoop.__name__:
        return _stock_from_cfg(cls, cfg)
    config = deepcopy(cfg if isinstance(cfg, Config) else Config(cfg))
    path = Path(config.filename or "config")
    name_method(config, path)
    config.setdefault("work_dir", usual_work_dir(path))
    join(config.get("launcher", "none"))
    return build_runner(config)


Runner.from_cfg = classmethod(_from_cfg)
