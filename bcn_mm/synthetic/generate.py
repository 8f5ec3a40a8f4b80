"""Writes generated data into a folder: a corpus with its stand-in benchmarks, or a sample to try the commands on."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_json, write_text
from bcn_mm.core.locks import writing
from bcn_mm.core.parallel import parallel_map
from bcn_mm.core.seeding import keyed_rng
from bcn_mm.core.stored import manifest_path, stamp
from bcn_mm.synthetic.captioned import CaptionedSettings, plan_captioned
from bcn_mm.synthetic.render import Shot, write_shot
from bcn_mm.synthetic.stand_ins import STAND_INS, StandInSize
from bcn_mm.synthetic.web import WebSettings, plan_corpus
from bcn_mm.synthetic.world import MEANINGS, SCENES, descriptive_title, pick

# Each has a shape of its own, so that a model of pictures can tell them apart.
_CLASSES = ("ball", "fan", "kite", "ring")
_CLIPS_PER_CLASS = 24


def generate(
    folder: Path,
    *,
    seed: int,
    web: WebSettings | None,
    stand_ins: Mapping[str, StandInSize],
    variants: Mapping[str, WebSettings] | None = None,
    captioned: CaptionedSettings | None = None,
) -> int:
    """Returns the number of videos. `folder` must be new or empty. `variants` are further corpora, by name."""
    variants = variants or {}
    if unknown := set(stand_ins) - set(STAND_INS):
        raise InputError(f"no stand-in for {', '.join(sorted(unknown))}; choose from {', '.join(STAND_INS)}")
    with new_folder(folder) as scratch:
        originals = [shot for key, size in stand_ins.items() for shot in STAND_INS[key](scratch, seed, size)]
        shots = originals + (plan_corpus(scratch, seed, web, originals=originals) if web else [])
        for variant, noise in variants.items():
            shots += plan_corpus(scratch, seed, noise, f"corpus_{variant}", originals=originals)
        shots += plan_captioned(scratch, seed, captioned) if captioned else []
        written = sum(1 for _ in parallel_map(partial(write_shot, scratch), shots, "Generating videos", len(shots)))
        sizes = {stand_in: asdict(size) for stand_in, size in stand_ins.items()}
        settings: dict[str, object] = {"seed": seed, "web": web and asdict(web), "stand_ins": sizes}
        settings["captioned"] = captioned and asdict(captioned)
        settings["variants"] = {variant: asdict(noise) for variant, noise in variants.items()}
        write_json(manifest_path("generated", scratch), stamp("generated") | settings)
    return written


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `folder` when the block succeeds."""
    with writing(folder):
        if folder.exists() and any(folder.iterdir()):
            raise InputError.at(folder, "is not empty; generated data goes into a folder of its own")
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial-") as name:
            scratch = Path(name).absolute() / folder.name
            yield scratch
            scratch.replace(folder)


def write_sample(folder: Path) -> int:
    """Class folders, and a `corpus.csv` that adds titles. Each class's last clip belongs to the next class."""
    rows = []
    with new_folder(folder) as scratch:
        for label, listed in enumerate(_CLASSES):
            for number in range(_CLIPS_PER_CLASS):
                is_misplaced = number == _CLIPS_PER_CLASS - 1
                concept = MEANINGS[_CLASSES[(label + is_misplaced) % len(_CLASSES)]][0]
                rng, video = keyed_rng(0, "sample", label, number), f"{listed}/{number:02d}.mp4"
                scene, look = pick(SCENES, rng), int(rng.integers(2**32))
                write_shot(scratch, Shot(video, concept, scene, look=look, take=look))
                rows.append({"video": video, "query": listed, "title": descriptive_title(concept, scene, rng)})
        write_text(scratch / "corpus.csv", pd.DataFrame(rows).to_csv(index=False))
    return len(rows)
