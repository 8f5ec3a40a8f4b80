"""The stage that looks into one run of BCN, and stores what the diagnosis and the figures are made from."""

from pathlib import Path
from typing import Any

from mmengine.dist import is_main_process

from bcn_mm.core.errors import InputError
from bcn_mm.core.records import describe_environment
from bcn_mm.core.stored import write_sealed
from bcn_mm.diagnosis.accuracy import accuracy_curve
from bcn_mm.diagnosis.examples import corrected_clips, title_clusters
from bcn_mm.diagnosis.probe import probe_corpus
from bcn_mm.diagnosis.truth import compare_targets, read_truth
from bcn_mm.encoders.checkpoint import VideoEncoder
from bcn_mm.engine.resources import configure_process
from bcn_mm.formats import read_dataset
from bcn_mm.study.params import Params
from bcn_mm.study.runs import profile_config
from bcn_mm.study.schema import FIRST_STAGE, SECOND_STAGE, Run
from bcn_mm.text.supervision import TextSupervision


def diagnose(params: Params, group: str, method: str, seed: int) -> Path:
    config, name = profile_config(params, params.config(method), group), params.corpus_of(group)
    if config.model.cls_head.get("calibration") is None:
        raise InputError(f"diagnosis.runs names {method}, which does not calibrate")
    workers, path = config.train_dataloader.num_workers, params.diagnosis_record(group, method, seed)
    configure_process(config.get("cpu_threads"), workers)
    encoder = VideoEncoder(params.checkpoint(group, seed, method), with_head=True)
    corpus, text = read_dataset(params.corpus_pack(name), "pack"), TextSupervision(params.prototypes(name))
    probe = probe_corpus(encoder, corpus, text, clips=params.diagnosis.clips, workers=workers)
    pictured = params.diagnosis.runs[:1] == (Run(method, group),) and seed == params.seeds[0]
    accuracy = _accuracy(params, method, seed, workers) if pictured and group == SECOND_STAGE else None
    if not is_main_process():
        return path
    truth_file, shown = params.corpora[name].truth, params.diagnosis.show_content
    truth = read_truth(params.data / truth_file, corpus) if truth_file else None
    content = {
        "method": encoder.run["method"],
        "seed": seed,
        "training": {"settings": encoder.run["settings"]},
        "hashes": encoder.hashes,
        "environment": describe_environment(encoder.device),
        "clips": len(probe.rows),
        "thresholds": [probe.settings.query_threshold, probe.settings.text_threshold],
        "curves": encoder.curves,
        "sweep": probe.threshold_sweep(),
        "targets": [] if truth is None else list(compare_targets(probe, truth, corpus, text)),
        "accuracy": accuracy,
        "title_clusters": title_clusters(corpus, text, params.diagnosis.query, with_titles=shown) if pictured else None,
        "examples": list(corrected_clips(probe, corpus, text, truth, path.parent if shown else None))
        if pictured
        else [],
    }
    write_sealed("diagnosis", path, content)
    return path


def _accuracy(params: Params, method: str, seed: int, workers: int) -> dict[str, Any] | None:
    """On the first benchmark of the ablations: stage 1, then stage 2 with and without calibration."""
    dataset = next((name for name in params.ablations.benchmarks if name in params.benchmarks), None)
    if dataset is None or not params.diagnosis.snapshots:
        return None
    plain, curves = params.methods.first_stage, []
    second = [name for name in (plain, method) if name in params.methods.second_stage]
    for stage, group, name in [(1, FIRST_STAGE, plain), *((2, SECOND_STAGE, name) for name in second)]:
        points = accuracy_curve(params.checkpoint(group, seed, name), params.packed_benchmark(dataset), workers=workers)
        label = profile_config(params, params.config(name)).method.name
        curves.append({"name": label, "stage": stage, "points": list(points)})
    return {"benchmark": params.benchmarks[dataset].heading, "curves": curves}
