"""A small folder of generated clips, on which to try the commands for a user's own."""

from pathlib import Path

import pandas as pd

from bcn_mm.core.files import write_text
from bcn_mm.core.seeding import keyed_rng
from bcn_mm.synthetic.generate import new_folder
from bcn_mm.synthetic.render import Shot, write_shot
from bcn_mm.synthetic.world import MEANINGS, SCENES, descriptive_title, pick

# Each has a shape of its own, so that a model of pictures can tell them apart.
_CLASSES = ("ball", "fan", "kite", "ring")
_CLIPS_PER_CLASS = 24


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
