"""The stages that machines can share give what `bcn-mm run` gives."""

import json
import shutil

from support.commands import invoke

from bcn_mm.core.content import digest_content
from bcn_mm.formats.packed import read_pack
from bcn_mm.study.params import load_params


def test_shares_and_a_last_call_make_the_whole(study, tmp_path, monkeypatch):
    shutil.copy(study.root / "params.yaml", tmp_path)
    for name in ("configs", "data"):
        (tmp_path / name).symlink_to(study.root / name)
    monkeypatch.chdir(tmp_path)
    shared = load_params(tmp_path / "params.yaml")

    for words, steps in (("pack ucf101", 1), ("pack small --corpus", 1), ("dedup small", 1), ("prototypes small", 3)):
        for shard in ("0/2", "1/2") * steps:
            assert json.loads(invoke("stage", *words.split(), "--shard", shard, "--json").stdout)["shard"] == shard
        last = invoke("stage", *words.split(), "--json")
        assert json.loads(last.stdout)["ran"]
        assert not any(work in last.stderr for work in ("Packing the clips", "Fingerprinting", "Clustering"))

    assert read_pack(shared.benchmark_pack("ucf101")).digest() == read_pack(study.benchmark_pack("ucf101")).digest()
    assert read_pack(shared.corpus_pack("small")).digest() == read_pack(study.corpus_pack("small")).digest()
    for name in ("prototypes.npy", "target_weights.npy"):
        assert digest_content(shared.prototypes("small") / name) == digest_content(study.prototypes("small") / name)
