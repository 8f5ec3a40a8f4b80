"""What the package reads from each sample of a stored format, as plain values.

Each function runs in a fresh copy of the samples, as its working folder: once under the release, which gave
its readings.json, and in the tests under today's code.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from mmaction.registry import HOOKS, MODELS
from mmengine.hooks import Hook
from mmengine.runner import load_checkpoint as load_into
from promises.pinned_study import table_rows
from promises.release import FIRST_RELEASE, RELEASES, read_archive
from promises.released_study import unpack_own_study
from sklearn.preprocessing import normalize
from support.architectures import write_search_model
from support.by_stage import redo
from support.intervals import without_intervals
from support.palette import COLOURS, write_colour

from bcn_mm import load_classifier, load_results
from bcn_mm.apps.search.build import build_index
from bcn_mm.apps.search.index import load_index
from bcn_mm.core.entries import EntryStore, keys_of
from bcn_mm.core.stored import read_stamped, seal_is_whole
from bcn_mm.corpus.status import StatusLog
from bcn_mm.encoders import load_encoder
from bcn_mm.encoders.checkpoint import AdaptedEncoder, VideoEncoder
from bcn_mm.encoders.sentences import QueryEncoder
from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.engine.config import load_config, with_imports
from bcn_mm.engine.train import train
from bcn_mm.formats.captions import read_plain_folder
from bcn_mm.formats.feature_store import FeatureStore
from bcn_mm.formats.feature_table import read_feature_table
from bcn_mm.formats.packed import read_pack, write_pack
from bcn_mm.formats.public.catalogue import copy_in
from bcn_mm.pipeline.receipts import Receipts
from bcn_mm.results.records import Record, load_record
from bcn_mm.retrieval.zero_shot import Vectors
from bcn_mm.study.configs import method_config
from bcn_mm.study.params import load_params
from bcn_mm.study.report import Report
from bcn_mm.study.stages import find_stage
from bcn_mm.text.prototypes import build_prototypes
from bcn_mm.text.supervision import TextSupervision
from bcn_mm.video.pack import PackSettings

# An index stores absolute paths, so the samples are written where those say nothing of a machine.
NEUTRAL_FOLDER = Path("/tmp/bcn_mm_samples")
VIDEOS, OWN = Path("videos"), Path("own")
TWO_SHARDS = PackSettings(short_side=16, crf=35, shard_clips=1)
QUERIES = ["a ring bouncing", "a disc sliding in the forest"]


@HOOKS.register_module()
class SampleIterationsHook(Hook):
    """Notes each iteration in a file, and stops the run before `stop`."""

    def __init__(self, stop=None):
        self.stop = stop

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        if runner.iter == self.stop:
            raise KeyboardInterrupt
        with Path("iterations.txt").open("a") as file:
            print(runner.iter, file=file)


def unpack_samples(release, folder):
    """Among the release's own configs, since a checkpoint resumes only under the settings that it was made with."""
    read_archive(RELEASES / release / "study.tar.xz", folder)
    read_archive(RELEASES / release / "samples.tar.xz", folder)
    if release != FIRST_RELEASE:
        unpack_own_study(release, folder / OWN)


def study():
    return load_params(Path("params.yaml"))


def own_study():
    return load_params(OWN / "params.yaml")


def interrupted_config(stop=None):
    config = with_imports(method_config(study(), study().config("bcn")))
    config.merge_from_dict({"work_dir": "interrupted", "resume": True})
    config.custom_hooks.append({"type": "SampleIterationsHook", "stop": stop})
    return config


def packed_corpus():
    return _pack(study().listed_pack("small"))


def packed_benchmark():
    pack = read_pack(study().benchmark_pack("ucf101"))
    return {"train": pack.rows("train", 1), "test": pack.held_out(1), **_pack(study().benchmark_pack("ucf101"))}


def selection():
    return _pack(study().corpus_pack("small"))


def prototypes():
    return _supervision(study().prototypes("small"))


def features_from_a_checkpoint():
    encoder = VideoEncoder(study().checkpoint("second_stage", 0, "bcn"))
    features = encoder.resampled(2).extract(read_pack(study().corpus_pack("small")), workers=0)
    return {"features": features.values, "iterations": encoder.iterations, "hashes": encoder.hashes}


def resumed_run():
    checkpoint = train(interrupted_config())
    return {"iterations run": Path("iterations.txt").read_text().split(), **_training(checkpoint)}


def second_stage():
    checkpoint = study().checkpoint("second_stage", 0, "bcn")
    checkpoint.unlink()
    redo(study(), "second_stage", method="bcn", seed=0)
    return _training(checkpoint)


def frozen_checkpoint():
    encoder = AdaptedEncoder(own_study().work / "frozen/seed0/own/1.pth")
    return encoder.extract(read_feature_table(own_study().work / "folds/benchmarks/labels")).values[:2, :4]


def exported_backbone():
    model = MODELS.build({**load_config(study().config("recognizer")).model, "_scope_": "mmaction"})
    load_into(model, "exported.safetensors")
    clip = torch.linspace(-1, 1, 3 * 8 * 24 * 24).reshape(1, 3, 8, 24, 24)
    return model.eval().backbone(clip).detach().mean(dim=(0, 2, 3, 4))


def result_record():
    path = study().record("second_stage", 0, "bcn", "ucf101")
    record = Record.load(path)
    return {
        "sealed": seal_is_whole(read_stamped("record", path)),
        "of": [record.method["name"], record.dataset, record.seed, record.classes, record.hashes["weights"]],
        "metrics": [record.metrics, record.as_knn().metrics],
        "videos": [[split.ids, split.labels, list(split.predictions), split.groups] for split in record.splits],
        "table": _figures(Report(study()).table_texts([3])["table3_calibration.md"]),
    }


def short_record():
    record = load_record(own_study().frozen_record("own.bcn", 0, "labels"), check_seal=True)
    return {
        "of": [record.method["name"], record.dataset, record.seed, record.classes, record.hashes["weights"]],
        "metrics": record.metrics,
        "videos": [[split.ids, split.labels, list(split.predictions), split.groups] for split in record.splits],
    }


def bundled_records():
    results = load_results(own_study().reports)
    return results[["record", "method", "dataset", "seed", "top1"]].to_numpy()


def receipts():
    of_job = Receipts(find_stage(own_study(), "frozen@0"), reports=own_study().reports).of_job
    return {job: [sorted(receipt.inputs.values()), receipt.outputs] for job, receipt in of_job.items()}


def corpus_record():
    sealed = seal_is_whole(read_stamped("corpus", study().corpus_record("small")))
    return {"sealed": sealed, "table": _figures(Report(study()).table_texts([1])["table1_corpora.md"])}


def counts_by_fold():
    return _figures(Report(own_study()).table_texts([1])["table1_corpora.md"])[1:]


def diagnosis_record():
    sealed = seal_is_whole(read_stamped("diagnosis", study().diagnosis_record("second_stage", "bcn", 0)))
    sections = Report(study()).summary_texts()["diagnosis.md"].split("\n## ")
    released = [section for section in sections if not section.startswith("Firing in training and afterwards")]
    return {"sealed": sealed, "tables": _figures("\n".join(released))}


def retrieval_record():
    path = study().retrieval_record("sea", 0, "model6", "captions")
    record = load_record(path)
    return {
        "sealed": seal_is_whole(read_stamped("retrieval-record", path)),
        "results": record.results,
        "metrics": record.metrics,
        "table": _figures(Report(study()).retrieval_texts(["sea"])["sea_captions.md"]),
    }


def embedded_videos():
    """The stored features, and beside them those that the same checkpoint gives for the same files."""
    encoder = VideoEncoder(study().checkpoint("second_stage", 0, "bcn"))
    again = encoder.resampled(2).extract(read_plain_folder(VIDEOS).videos, workers=0)
    with np.load("embedded.npz", allow_pickle=False) as stored:
        same_weights = str(stored["weights"]) == encoder.digest
        return {"ids": stored["ids"], "stored": stored["features"], "again": again.values, "same": same_weights}


def zero_shot_vectors():
    vectors = Vectors(study().work / "zero_shot/sea/colour.tests.captions.npz")
    return [list(vectors.ids), normalize(vectors.videos), list(vectors.texts[:3]), normalize(vectors.queries[:3])]


def feature_table():
    table = read_feature_table(own_study().work / "folds/benchmarks/labels")
    clips = {name: table.clips[name].tolist() for name in ("id", "label", "failure")}
    tested = [table.held_out(fold) for fold in table.splits]
    return {"classes": table.classes, "model": table.model, "clips": clips, "tested": tested, "values": table.values}


def feature_store():
    store = FeatureStore(Path("store"))
    return store.read(store.rows_of(["second clip.mp4", "first.mp4"]))


def index_from_a_model():
    """`build_index` refuses a model whose feature extractors it does not recognise."""
    model = study().retrieval_model("sea", 0, "model6")
    build_index(VIDEOS, "new_index", model=model, cache="feature_cache", workers=0)
    return _hits(Path("new_index"))


def search_in_an_index():
    return _hits(Path("index"))


def search_by_sentence_in_windows():
    found = (load_index("colour_index").search(query, 2)[["id", "score", "start", "end"]] for query in QUERIES)
    return [hits.astype(object).where(hits.notna(), None).to_numpy() for hits in found]


def search_by_clip_with_a_hub_model():
    return _hits_of_a_clip(Path("image_index"))


def search_with_weighed_frames():
    """By name, since the tiny model scores both clips nearly alike."""
    return sorted(_hits_of_a_clip(Path("frame_index")).tolist())


def search_with_a_bank():
    return [load_index("bank_index").search(query, 2)[["id", "score"]].to_numpy() for query in QUERIES]


def fitted_classifier():
    for colour in COLOURS:
        write_colour(Path(f"new/{colour}.mp4"), colour, shade=5)
    return load_classifier("fitted.safetensors").predict("new", workers=0, cache="new_cache").to_numpy()


def public_copy():
    copy = copy_in(Path("copy"))
    return [copy.name, copy.checked, copy.finished, copy.unpacked]


def cached_entries():
    found = EntryStore(Path("entries"), "sample").get(keys_of(["first", "second", "absent"]))
    return [entry if entry is None else entry.decode() for entry in found]


def sentence_beside_a_text_side():
    """Only its manifest is among the samples. The answer is the largest difference from the network's own vector."""
    network = write_search_model(Path("search_network"), "clip")
    encoder = QueryEncoder(load_encoder("search_network", precision="float32").model)
    encoder.folder = Path("text_side")
    own = network.get_text_features(torch.tensor([[4, 2]])).pooler_output.detach().numpy()
    return np.abs(encoder("dog") - own).max().round(4)


def status_log():
    log = StatusLog(Path("fetch_status.jsonl"))
    log.add({"id": "later", "state": "done"})
    return list(log)


def generator_settings():
    settings = read_stamped("generated", study().data / "generated.json")
    return [settings["seed"], settings["web"]["queries"], settings["stand_ins"]]


def prototypes_beside_a_title_cache():
    return _build_prototypes(Path("new_prototypes"), study().work / "title_cache" / "small")


def prototypes_beside_parts():
    return _build_prototypes(Path("unfinished_prototypes"), Path("new_title_cache"))


def pack_beside_parts():
    summary = write_pack(read_plain_folder(VIDEOS).videos, Path("unfinished_pack"), TWO_SHARDS)
    pack = read_pack(Path("unfinished_pack"))
    return {"packed": summary["packed"], "shapes": [pack.clip(row).read([0, 9]).shape for row in range(len(pack))]}


def copies_beside_fingerprints():
    # The copy is of a clip that another split tests.
    params = study()
    benchmark = params.benchmarks["ucf101"]
    benchmark = replace(benchmark, protocol=replace(benchmark.protocol, splits=(1, 2, 3)))
    redo(replace(params, benchmarks={"ucf101": benchmark}), "dedup", corpus="small")
    return (study().reports / "leakage/small.csv").read_text(encoding="utf-8-sig").splitlines()


# By the kind of format. The last four kinds are caches: they need not be used, but must do no harm.
READINGS = {
    "pack": [packed_corpus, packed_benchmark, selection],
    "prototypes": [prototypes],
    "checkpoint": [features_from_a_checkpoint, resumed_run, second_stage, frozen_checkpoint],
    "weights": [exported_backbone],
    "classifier": [fitted_classifier],
    "record": [result_record],
    "records": [bundled_records],
    "test-list": [short_record],
    "receipts": [receipts],
    "corpus": [corpus_record, counts_by_fold],
    "diagnosis": [diagnosis_record],
    "retrieval-record": [retrieval_record],
    "features": [embedded_videos, feature_store, zero_shot_vectors],
    "feature-table": [feature_table],
    "retrieval-model": [index_from_a_model],
    "index": [
        search_in_an_index,
        search_by_sentence_in_windows,
        search_by_clip_with_a_hub_model,
        search_with_a_bank,
        search_with_weighed_frames,
    ],
    "status": [status_log],
    "generated": [generator_settings],
    "copy": [public_copy],
    "entries": [cached_entries],
    "text-side": [sentence_beside_a_text_side],
    "title-cache": [prototypes_beside_a_title_cache],
    "part": [prototypes_beside_parts, pack_beside_parts, copies_beside_fingerprints],
}


def plain(value):
    """As JSON would hold it."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, np.ndarray | np.generic | torch.Tensor):
        return plain(value.tolist())
    return float(f"{value:.6g}") if isinstance(value, float) else value


def _figures(page):
    """A table's rows without the intervals, which are computed and not stored."""
    return [without_intervals(row) for row in table_rows(page)]


def _pack(folder):
    pack = read_pack(folder)
    columns = [name for name in ("id", "label", "title", "failure") if name in pack.clips]
    last = pack.clip(len(pack) - 1).read([0, pack.count_frames()[-1] - 1])
    return {
        "classes": pack.classes,
        "clips": {name: pack.clips[name].tolist() for name in columns},
        "frames": pack.count_frames(),
        "digest": pack.digest(),
        "shape": last.shape,
        "colours": last.mean(axis=(1, 2)),
        "brightness": [pack.clip(row).read([5]).mean() for row in np.flatnonzero(pack.found())],
    }


def _supervision(folder):
    text, corpus = TextSupervision(folder), read_pack(study().corpus_pack("small"))
    text.check_made_from(corpus)
    clips = [text.of_clip(row) for row in range(len(corpus))]
    return {"prototypes": text.arrays["prototypes"], "owners": text.arrays["prototype_query"], "clips": clips}


def _build_prototypes(folder, cache):
    build_prototypes(read_pack(study().corpus_pack("small")), folder, study().text, cache=cache)
    return _supervision(folder)


def _training(path):
    checkpoint = load_checkpoint(path)
    return {
        "losses": [epoch["loss"] for epoch in checkpoint["monitor"]["curves"]],
        "targets": checkpoint["running_targets"]["targets"],
        "stem": checkpoint["state_dict"]["backbone.stem.0.weight"].flatten()[:4],
    }


def _hits_of_a_clip(folder):
    manifest = folder / "index.json"
    manifest.write_text(manifest.read_text().replace(str(NEUTRAL_FOLDER), str(Path.cwd())))
    return load_index(folder).search(VIDEOS / "second clip.mp4", 2)[["id", "score"]].to_numpy()


def _hits(folder):
    found = load_index(folder).search_each(QUERIES, 2)
    return [[[hit.id, hit.score, hit.video.name] for hit in hits.itertuples()] for hits in found]
