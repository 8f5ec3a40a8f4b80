import json
import shutil
import sys

import numpy as np
import pytest
from support import REPOSITORY

from bcn_mm.encoders.checkpoint import VideoEncoder
from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.formats import read_dataset
from bcn_mm.results.records import Record


def test_inspect_and_pack(run, study, tmp_path):
    expected = {"classes": 3, "splits": {"train": {"listed": 12, "found": 12}, "test": {"listed": 6, "found": 6}}}
    assert json.loads(run("bcn-mm", "inspect", study.data, "--format", "ucf101", "--json").stdout) == expected
    pack = ["bcn-mm", "pack", study.data / "ucf101", "--format", "ucf101", "--out", tmp_path, "--shard-clips", 5]
    assert json.loads(run(*pack, "--shard", "1/2", "--json").stdout) == {"shard": "1/2", "step": "packing"}
    assert "from 0 to N - 1" in run(*pack, "--shard", "2/2", succeeds=False).stderr
    assert run(*pack).stderr.count("Packing") == 2
    assert json.loads(run("bcn-mm", "inspect", tmp_path, "--format", "pack", "--split", 3, "--json").stdout) == expected


def test_prototypes_needs_only_queries_and_titles(run, text_model, tmp_path):
    (tmp_path / "t.csv").write_text("query,title\nball,a ball\nball,a ball\nnull,a kite\n")
    options = ["--out", "out", "--text-model", text_model, "--cache", "cache", "--json"]
    summary = json.loads(run("bcn-mm", "prototypes", "t.csv", *options, cwd=tmp_path).stdout)
    assert (summary["queries"], summary["prototypes"], summary["per_query"]) == (2, 2, {"ball": 1, "null": 1})


def test_embed_searches_folders_and_names_what_it_cannot_read(run, study, bcn_checkpoint, tmp_path):
    shutil.copytree(study.data / "corpus", tmp_path / "my clips")
    (tmp_path / "bad.mp4").touch()
    done = run("bcn-mm", "embed", bcn_checkpoint, "bad.mp4", "my clips", "--out", "f.npz", "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["unreadable"] == [{"id": "bad.mp4", "reason": "empty file"}]
    stored = np.load(tmp_path / "f.npz")
    assert stored["ids"].tolist()[2:] == [f"my clips/videos/gen{number:06d}.mp4" for number in range(48)]
    from_pack = VideoEncoder(bcn_checkpoint).extract(read_dataset(study.corpus_pack("small"), "pack"), workers=0).values
    assert np.linalg.norm(stored["features"][2:38] - from_pack) < 0.05 * np.linalg.norm(from_pack)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["inspect", "absent", "--format", "corpus"], "absent: no such file"),
        (["inspect", ".", "--format", "vhs"], "unknown format 'vhs'"),
        (["inspect", "params.yaml", "--format", "corpus"], "params.yaml: no header row"),
        (["stage", "report"], "params.yaml: description: Field required"),
    ],
)
def test_a_mistake_is_one_message(run, tmp_path, arguments, message):
    (tmp_path / "params.yaml").write_text("profile: mine\n")
    done = run("bcn-mm", *arguments, "--json", cwd=tmp_path, succeeds=False)
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1
    assert message in done.stderr


def test_commands_start_without_the_heavy_libraries(run):
    code = "import sys, bcn_mm.cli.main, bcn_mm.cli.mim_scripts; print({'torch', 'pandas'} & set(sys.modules))"
    assert run(sys.executable, "-c", code).stdout.strip() == "set()"


@pytest.mark.slow
def test_mim_train_and_test(run, study, bcn_checkpoint, tmp_path):
    config, profile = REPOSITORY / "configs/bcn.py", ["--params", study.root / "params.yaml"]
    options = ["--seed", 7, "--cfg-options", "train_cfg.second.epochs=1"]
    run("mim", "train", "bcn_mm", config, *profile, *options, cwd=tmp_path)
    checkpoint = tmp_path / "work_dirs/bcn/checkpoint.pth"
    assert load_checkpoint(checkpoint)["meta"]["iter"] == (2 + 1) * 3
    done = run("mim", "test", "bcn_mm", config, "--checkpoint", checkpoint, *profile, cwd=tmp_path)
    record = Record.load(tmp_path / "work_dirs/bcn/records/ucf101.json")
    assert (record.method["name"], record.seed, len(record.splits)) == ("BCN", 7, 2)
    assert f"ucf101: top-1 {record.metrics['top1']:.1f}" in done.stdout
