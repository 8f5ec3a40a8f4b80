"""Study folders as their owners have them after upgrading the package."""

import subprocess

from promises.release import RELEASES, read_archive
from ruamel.yaml import YAML


def unpack_released_study(release, folder):
    """From the release's `bcn-mm init`."""
    read_archive(RELEASES / release / "study.tar.xz", folder)
    return _with_git_and_link(folder)


def unpack_own_study(release, folder):
    """From the release's `bcn-mm init --data`, and run to its end there."""
    read_archive(RELEASES / release / "own_study.tar.xz", folder)
    (folder / "data").mkdir()
    (folder / "data/own").symlink_to(folder / "clips", target_is_directory=True)
    return _with_git_and_link(folder)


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


def _with_git_and_link(folder):
    """These releases linked a study to their code, which the upgrade has removed."""
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    (folder / "bcn_mm").symlink_to("/uninstalled/bcn_mm", target_is_directory=True)
    return folder
