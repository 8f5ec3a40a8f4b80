"""A study folder as the release's `bcn-mm init` made it.

To write the archive from the release in TREE, run in tests/:  PYTHONPATH=TREE python -m promises.released_study
"""

import subprocess
import tempfile
from pathlib import Path

from promises.release import HERE, PACKAGE, read_archive, require_another_tree, write_archive
from ruamel.yaml import YAML

from bcn_mm.study.create import create_study

ARCHIVE = HERE / "released_study.tar.xz"
# All but git's own folder, DVC's scratch files and the link to the code.
KEPT = ("*", ".dvc/config", ".dvc/.gitignore", "configs/**/*", "profiles/**/*", "tools/*")


def unpack_released_study(folder):
    """The folder as its owner has it after upgrading the package: old files, and a link to today's code."""
    read_archive(ARCHIVE, folder)
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    (folder / "bcn_mm").symlink_to(PACKAGE, target_is_directory=True)
    return folder


def shrink_released_study(folder, text_model):
    """Edits its params.yaml down to the cheapest Table 3: the untrained network and BCN, on one benchmark."""
    values = YAML(typ="safe").load(folder / "params.yaml")
    values["generate"]["demo"] = {
        "seed": 1,
        "web": {"queries": 2, "videos_per_query": 4},
        "stand_ins": {"ucf101": {"classes": 2, "train": 4, "test": 2}},
    }
    values["corpora"] = {"small": values["corpora"]["small"]}
    values["benchmarks"] = {"ucf101": values["benchmarks"]["ucf101"]}
    values["ablations"]["benchmarks"] = ["ucf101"]
    values["text"]["model"] = str(text_model)
    values["methods"].update(from_scratch=["untrained"], second_stage=["bcn"])
    values["recipe"]["train_dataloader"].update(batch_size=4, num_workers=0)
    schedule = values["recipe"]["train_cfg"]
    schedule["total_batch"] = 4
    schedule["first"]["epochs"] = 1
    schedule["second"]["epochs"] = 1
    values["comparisons"].update(tables=[], pretrain=[], transfer=[], baselines={})
    values["diagnosis"].update(runs=[], snapshots=0)
    values.update(retrieval={}, claims=["bcn"])
    YAML().dump(values, folder / "params.yaml")


if __name__ == "__main__":
    require_another_tree()
    with tempfile.TemporaryDirectory() as scratch:
        create_study(Path(scratch))
        write_archive(ARCHIVE, Path(scratch), KEPT)
