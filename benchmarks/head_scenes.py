"""How much the controlled study's heads lean on the background, from its committed records.

A corpus shows each concept in half of the scenes, and the test clips show it in all of them.
"""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np

from bcn_mm.results.records import HEAD, load_record
from bcn_mm.study.params import load_params
from bcn_mm.study.plan import plan_of
from bcn_mm.synthetic.stand_ins import plan_k400
from bcn_mm.synthetic.world import usual_scenes

CORPORA = ("clean", "off_topic40")
METHODS = ("qs", "qs_ts", "qs_ts_mix", "bcn", "logistic", "fit")


def main() -> None:
    params = load_params(Path("profiles/controlled/params.yaml"))
    generated = params.generate["controlled"]
    with tempfile.TemporaryDirectory() as scratch:
        shots = plan_k400(Path(scratch), generated.seed, generated.stand_ins["k400"])
    is_usual = {Path(shot.video).stem: shot.scene in usual_scenes(shot.concept) for shot in shots}
    print("Top-1 as a mean over the seeds: in a concept's usual scenes, and in the others.")
    for row in map(".".join, product(CORPORA, METHODS)):
        scores = [one for one in plan_of(params).scores if one.row == row and one.protocol == HEAD]
        records = [load_record(score.result) for score in scores]
        usual = np.array([is_usual[clip] for clip in records[0].items().ids])
        right = 100 * np.mean([record.outcomes("top1") for record in records], axis=0)
        print(f"{row:22} {right[usual].mean():5.1f} {right[~usual].mean():5.1f}")


if __name__ == "__main__":
    main()
