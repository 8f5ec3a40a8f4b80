"""`fit`: from labelled clips to a classifier's file, and its score on their test side."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bcn_mm.apps.audit import PICTURE_MODEL, TITLE_MODEL
from bcn_mm.apps.encoded import EncodedClips, encode_clips, named_encoder, require_at_least, seen_clips, with_seen
from bcn_mm.apps.evidence import judge_of, with_used_classes
from bcn_mm.apps.fit import DEFAULT_METHOD
from bcn_mm.apps.fit.classifier import Classifier
from bcn_mm.apps.fit.head import Head
from bcn_mm.apps.fit.stored import KIND, Description, FeatureModel, write_classifier
from bcn_mm.core.errors import InputError, first_few
from bcn_mm.core.keys import Json
from bcn_mm.core.outputs import own_outputs
from bcn_mm.core.precision import Precision
from bcn_mm.core.progress import kept_notes, note
from bcn_mm.core.stored import stamped_as
from bcn_mm.denoising.judge import Judge
from bcn_mm.denoising.learner import calibrate, learn
from bcn_mm.denoising.witnesses import Matrix, blocks, centre_of
from bcn_mm.encoders import Encoder, parse_model
from bcn_mm.encoders.cache import cache_folder
from bcn_mm.evaluation.division import scored_side, with_splits, without_leaks
from bcn_mm.formats import ClipTable
from bcn_mm.formats.groups import marks_to_remember
from bcn_mm.formats.marks import marks_as_text
from bcn_mm.formats.own import read_labelled, require_files
from bcn_mm.results.statistics import Outcomes, share

if TYPE_CHECKING:
    from mmengine.config import Config

# A config's run takes far longer than the default method's, so it is calibrated on two fifths of the clips.
_CALIBRATION_RUNS = 2


@dataclass(frozen=True)
class HeldOutScore:
    """Top-1 in percent on the `val` or `test` side, against its own labels, with a 95% interval."""

    side: str
    scored: int
    top1: float
    low: float
    high: float


@dataclass(frozen=True, repr=False, eq=False)
class Fitted:
    """Printed, it is what the command says.

    listed, trained: the numbers of labelled clips, and of those that it learnt from.
    wrong_share: the share of the training labels that are taken to be wrong, from 0 to 1.
    notes: what was said on standard error, but for the progress.
    """

    classifier: Classifier
    listed: int
    trained: int
    wrong_share: float
    test: HeldOutScore | None
    notes: Sequence[str]

    def as_json(self) -> dict[str, Json]:
        names, test = self.classifier.classes, vars(self.test) if self.test else None
        counts = {"classes": len(names), "listed": self.listed, "trained": self.trained}
        found: dict[str, Json] = {"method": self.classifier.method, "wrong_share": self.wrong_share, "test": test}
        return {**counts, **found, "class_names": [*names]}

    def __repr__(self) -> str:
        clips = f"{len(self.classifier.classes):,} classes from {self.trained:,} of {self.listed:,} clips"
        lines = [f"Learnt {clips}. About {self.wrong_share:.0%} of their labels look wrong."]
        if test := self.test:
            figure = f"{test.top1:.1f} [{test.low:.1f}, {test.high:.1f}]"
            lines.append(f"Top-1 in percent on {test.scored:,} {test.side} clips, by their own labels: {figure}.")
        return "\n".join(lines)


def fit(
    data: str | Path,
    out: str | Path,
    *,
    model: str | Path | Encoder = PICTURE_MODEL,
    method: str | Path = DEFAULT_METHOD,
    format: str | None = None,
    titles: bool = True,
    text_model: str = TITLE_MODEL,
    copies: bool = True,
    views: int | None = None,
    resize: bool = True,
    precision: Precision = "auto",
    workers: int | None = None,
    cache: str | Path | None = None,
) -> Fitted:
    """A classifier from the clips in `data`, some of whose labels may be wrong. Its val and test sides are held out.

    The arguments are those of `bcn-mm fit`. `model` may also be an `Encoder` itself.
    """
    require_at_least(1, views=views)
    require_at_least(0, workers=workers)
    out, cache = Path(out), cache_folder(cache)
    if out.suffix != ".safetensors":
        raise InputError.at(out, "--out must end in .safetensors")
    inputs = [data, *(() if isinstance(model, Encoder) else parse_model(model).files)]
    with own_outputs("bcn-mm fit", out, inputs=inputs, replaceable=stamped_as(KIND)), kept_notes() as notes:
        table = read_labelled(Path(data), format)
        require_files(table)
        # Now, and not after an hour of extraction.
        out.parent.mkdir(parents=True, exist_ok=True)
        config = _config(str(method), titles and table.training_side().has_titles)
        name, encoder = named_encoder(model, views, resize, precision)
        marked = with_seen(table.with_content_marks(), [(name, encoder)])
        clips = encode_clips(marked, [(name, encoder)], copies=copies, cache=cache, workers=workers)
        trained, tested = _sides(clips)
        features = clips.features[0]
        own = np.asarray(features[trained.clips["feature_row"]])
        judge = judge_of(trained, own, text_model if titles else None, cache / "titles")
        if config is None:
            head = Head({}).with_layer(learn(judge), centre_of(own))
        else:
            head = _configured_head(config, trained, own, judge, text_model, cache)
        description = Description(
            classes=trained.classes,
            method=DEFAULT_METHOD if config is None else config.method.name,
            model=FeatureModel.of(model, encoder, out, resize),
            adapter=head.adapter,
            wrong_share=judge.doubts.wrong_share,
            trained_on=marks_as_text(marks_to_remember(trained)),
        )
        write_classifier(out, description, head)
        score = _score(head, trained.classes, tested, features, scored_side(table) or "test") if len(tested) else None
    classifier = Classifier(out, model if isinstance(model, Encoder) else None, precision)
    return Fitted(classifier, len(table), len(trained), judge.doubts.wrong_share, score, [*notes])


def _config(method: str, has_titles: bool) -> "Config | None":
    if method == DEFAULT_METHOD:
        return None
    # Imported here, since mmaction2 takes seconds.
    from bcn_mm.apps.fit.methods import method_config

    return method_config(method, has_titles)


def _sides(clips: EncodedClips) -> tuple[ClipTable, ClipTable]:
    """The readable clips to train on, in the classes that they have, and those to score."""
    table = clips.table
    numbers = table.training_side().clips["feature_row"].to_numpy()
    held_out = np.union1d(table.rows("val"), table.rows("test"))
    # Both held-out sides are kept clear of the training clips, though only one is scored.
    divided = without_leaks(with_splits(table, [(numbers, held_out)]), [1])
    trained = table.take(np.intersect1d(divided.rows("train"), clips.readable))
    if not len(trained):
        raise InputError.at(table.root, "has no readable clip to train on")
    seen, models = seen_clips(table)
    scored = np.intersect1d(table.held_out(), clips.readable)
    if seen[scored].any():
        note(f"{models} was trained on {seen[scored].sum():,} of the clips to score. They are not scored.")
    tested = table.take(scored[~seen[scored]])
    if len(unknown := np.setdiff1d(tested.clips["label"], trained.clips["label"])):
        names = first_few([repr(table.classes[label]) for label in unknown])
        note(f"warning: no training clip has the class {names}, so the classifier never gives it.")
    return with_splits(with_used_classes(trained), [(np.arange(len(trained)), np.empty(0, np.intp))]), tested


def _configured_head(
    config: "Config", table: ClipTable, features: Matrix, judge: Judge, text_model: str, cache: Path
) -> Head:
    from bcn_mm.apps.fit.methods import ConfiguredMethod

    method = ConfiguredMethod(config, table, features, text_model, cache)
    factors = calibrate(
        lambda rows, held_out: [method.train(rows).logits(features[held_out])], judge, _CALIBRATION_RUNS
    )
    return method.train(judge.rows).scaled(factors[0])


def _score(head: Head, classes: list[str], tested: ClipTable, features: Matrix, side: str) -> HeldOutScore:
    rows = tested.clips["feature_row"].to_numpy()
    best = np.concatenate([head.logits(np.asarray(features[block])).argmax(axis=1) for block in blocks(rows)])
    hits = np.array(classes, object)[best] == np.array(tested.classes, object)[tested.clips["label"]]
    score = share(Outcomes(100.0 * hits[None], tested.sources().to_numpy(object), np.full(len(rows), 1 / len(rows))))
    return HeldOutScore(side, len(rows), score.mean, score.low, score.high)
