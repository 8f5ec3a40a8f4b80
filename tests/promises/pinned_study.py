"""Runs the study of pinned_params.yaml in one process, and gathers its results.

To pin the results of the tree in TREE, run in tests/:  PYTHONPATH=TREE python -m promises.pinned_study
"""

import hashlib
import json
import os
import tempfile
from importlib.metadata import version
from pathlib import Path
from string import Template

import torch
from promises.release import HERE, TREE
from support.by_stage import perform_stages
from support.tiny_models import write_image_model, write_text_model

from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.results.records import Record, load_record
from bcn_mm.study.params import load_params
from bcn_mm.study.report import Report

PINNED = HERE / "pinned_results.json"
SEED = 3
KERNEL_VARIABLES = ("ATEN_CPU_CAPABILITY", "ONEDNN_MAX_CPU_ISA", "MKL_CBWR", "OPENBLAS_CORETYPE")
TRAINED = {"qs": "from_scratch", "ts": "from_scratch", "qs_ts": "first_stage", "bcn": "second_stage", "cpd": "large"}


def run_pinned_study(folder):
    write_text_model(folder / "text_model", width=16)
    write_image_model(folder / "image_model", width=32)
    template = Template((HERE / "pinned_params.yaml").read_text())
    (folder / "params.yaml").write_text(template.substitute(folder=folder))
    (folder / "configs").symlink_to(TREE / "configs")
    params = load_params(folder / "params.yaml")

    perform_stages(params, "generate", "pack_benchmark", "pack_corpus", "dedup", "prototypes")
    perform_stages(params, "from_scratch", "first_stage", "second_stage", "pretrain")
    perform_stages(params, "evaluate", "transfer", "baseline", "retrieval")
    return {
        "arithmetic": arithmetic(),
        "losses": {method: _losses(params.checkpoint(group, SEED, method)) for method, group in TRAINED.items()},
        "predictions": dict(_predictions(params)),
        "searches": dict(_searches(params)),
        "tables": _tables(Report(params)),
    }


def arithmetic():
    """A digest of what decides the rounding: the CPU, the libraries, and the variables that choose their kernels."""
    cpu = Path("/proc/cpuinfo")
    lines = cpu.read_text().splitlines() if cpu.exists() else []
    facts = sorted({line for line in lines if line.startswith(("model", "cache size", "flags"))})
    facts += [version(name) for name in ("torch", "numpy", "scikit-learn", "transformers", "av")]
    facts += [os.environ.get(name, "") for name in KERNEL_VARIABLES]
    facts.append(str(torch.cuda.is_available()))
    return hashlib.sha256("\n".join(facts).encode()).hexdigest()[:16]


def table_rows(page):
    """The header and the rows of a Markdown page's table, less those that only quote a paper."""
    return [line for line in page.splitlines() if line.startswith("|") and "(quoted)" not in line and "---" not in line]


def _losses(checkpoint):
    return [round(epoch["loss"], 6) for epoch in load_checkpoint(checkpoint)["monitor"]["curves"]]


def _predictions(params):
    """For each classifier, a word for each test video: its split, its id and its classes, best first."""
    transfer = params.transfer_records("large", "cpd", SEED)
    paths = {method: params.record("from_scratch", SEED, method, "ucf101") for method in ("untrained", "qs")}
    paths["bcn"] = params.record("second_stage", SEED, "bcn", "ucf101")
    paths["cpd linear"] = transfer / "linear.ucf101.json"
    paths["cpd finetune"] = transfer / "finetune.ucf101.json"
    paths["i3d"] = params.baseline_records("i3d") / f"seed{SEED}.json"
    for name, path in paths.items():
        record = Record.load(path)
        yield name, {f"split {split.split}": _rankings(split) for split in record.splits}
        if record.knn:
            yield f"{name} knn", {f"split {split.split}": _rankings(split) for split in record.knn}


def _rankings(split):
    classes = ["".join(map(str, best)) for best in split.predictions]
    return {"videos": " ".join(split.ids), "classes": " ".join(classes)}


def _searches(params):
    """Each caption's rank, or each topic's infAP."""
    study = params.retrieval["sea"]
    for row in study.rows:
        for test in study.data.tests:
            record = load_record(params.retrieval_record("sea", SEED, row, test))
            yield f"{row} {test}", " ".join(f"{value:.4g}" for value in record.flat)


def _tables(report):
    pages = report.table_texts([1, 2, 3, 5]) | report.retrieval_texts(["sea"])
    pages["knn.md"] = report.summary_texts()["knn.md"]
    return {name: table_rows(page) for name, page in pages.items() if name.endswith(".md")}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        results = run_pinned_study(Path(scratch))
    PINNED.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    print(f"Pinned the results of {TREE} in {PINNED}.")
