"""Looks into one run of BCN, and stores what the diagnosis and the figures are made from."""

from pathlib import Path
from typing import TypedDict

from bcn_mm.core.stored import write_sealed
from bcn_mm.evaluation.settings import Benchmark, LinearProtocol
from bcn_mm.formats.packed import read_pack
from bcn_mm.results.records import describe_environment


class _Shown(TypedDict):
    query: str | None
    show_content: bool


class Curves(TypedDict):
    heading: str
    pack: Path
    settings: LinearProtocol
    runs: list[tuple[str, int, Path]]  # a method's name, the stage, and its checkpoint


def write_diagnosis(
    checkpoint: Path,
    pack: Path,
    prototypes: Path,
    truth_file: Path | None,
    clips: int,
    pictures: _Shown | None,
    curves: Curves | None,
    threads: int | None,
    workers: int,
    folder: Path,
) -> None:
    from mmengine.dist import is_main_process

    from bcn_mm.diagnosis.examples import corrected_clips, title_clusters
    from bcn_mm.diagnosis.probe import as_in_training, probe_corpus
    from bcn_mm.diagnosis.truth import compare_targets, read_truth
    from bcn_mm.encoders.checkpoint import VideoEncoder
    from bcn_mm.engine.resources import configure_process
    from bcn_mm.text.supervision import TextSupervision

    configure_process(threads, workers)
    encoder = VideoEncoder(checkpoint, with_head=True)
    corpus, text = read_pack(pack).training_side(), TextSupervision(prototypes)
    probe = probe_corpus(encoder, corpus, text, clips=clips, workers=workers)
    accuracy = _accuracy(curves, workers) if curves else None
    if not is_main_process():
        return
    truth = read_truth(truth_file, corpus) if truth_file else None
    clusters, examples = None, []
    if pictures:
        shown = pictures["show_content"]
        clusters = title_clusters(corpus, text, pictures["query"], with_titles=shown)
        examples = list(corrected_clips(probe, corpus, text, truth, folder if shown else None))
    content = {
        "method": encoder.run["method"],
        "seed": encoder.run["settings"]["seed"],
        "training": {"settings": encoder.run["settings"]},
        "hashes": encoder.hashes,
        "environment": describe_environment(encoder.device),
        "clips": len(probe.rows),
        "thresholds": [probe.settings.query_threshold, probe.settings.text_threshold],
        "curves": encoder.curves,
        "sweep": probe.threshold_sweep(),
        "firing": {
            "centre": probe.firing_rates(),
            "training": as_in_training(probe, encoder, pack, prototypes).firing_rates(),
        },
        "targets": [] if truth is None else list(compare_targets(probe, truth, corpus, text)),
        "accuracy": accuracy,
        "title_clusters": clusters,
        "examples": examples,
    }
    write_sealed("diagnosis", folder / "diagnosis.json", content)


def _accuracy(curves: Curves, workers: int) -> dict[str, object]:
    from bcn_mm.diagnosis.probe import accuracy_curve

    benchmark = Benchmark(str(curves["pack"]), "pack", protocol=curves["settings"])
    measured = [
        {"name": name, "stage": stage, "points": list(accuracy_curve(checkpoint, benchmark, workers=workers))}
        for name, stage, checkpoint in curves["runs"]
    ]
    return {"benchmark": curves["heading"], "curves": measured}
