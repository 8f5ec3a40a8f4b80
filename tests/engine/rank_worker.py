"""One of several processes: trains and extracts, then saves what this rank holds."""

import sys
from pathlib import Path

import torch
from mmengine.dist import barrier, get_rank

from bcn_mm.encoders.checkpoint import VideoEncoder
from bcn_mm.engine import RunningTargetsHook
from bcn_mm.engine.config import with_imports
from bcn_mm.engine.distributed import detect_launcher, join
from bcn_mm.engine.loop import bare_model
from bcn_mm.engine.train import build_runner
from bcn_mm.evaluation.protocols.finetune import fine_tune
from bcn_mm.formats import read_dataset
from bcn_mm.study.configs import classifier_config
from bcn_mm.study.params import load_params
from bcn_mm.study.single_config import profile_config


def trained(method, overrides):
    config = profile_config(params, params.config(method))
    config.merge_from_dict({"work_dir": str(out / method), "train_dataloader.batch_size": 3, **overrides})
    runner = build_runner(config)
    runner.train()
    barrier()
    return runner


params, out = load_params(Path(sys.argv[1])), Path(sys.argv[2])
join(detect_launcher())
bcn = trained("bcn", {"model.cls_head.calibration.store": "bounded"})
cpd = bare_model(trained("cpd", params.comparisons.method_recipes["cpd"])).cls_head
features = VideoEncoder(out / "bcn/checkpoint.pth").extract(read_dataset(out / "videos", "ucf101"), workers=0)
config = with_imports(classifier_config(params, "finetune/small", 0, out / "finetune"))
held = {
    "store": next(hook.store for hook in bcn.hooks if isinstance(hook, RunningTargetsHook)).state_dict(),
    "weights": dict(bare_model(bcn).named_parameters()),
    "banks": [cpd.video_bank.state_dict(), cpd.title_bank.state_dict()],
    "features": torch.from_numpy(features.values),
    "failures": torch.tensor(list(features.failures)),
    "tuned": fine_tune(config, "ucf101", params.packed_benchmark("ucf101"), out / "bcn/checkpoint.pth").hashes[
        "weights"
    ],
}
torch.save(held, out / f"rank{get_rank()}.pt")
