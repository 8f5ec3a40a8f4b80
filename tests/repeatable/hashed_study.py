"""Runs the study of hashed_params.yaml, and compares what each stage made with hashes.json.

make hashes                       compare
make hashes ARGS=--write          rewrite hashes.json, after a change that is meant to move results
make hashes ARGS="--qemu --jobs 2"   compare on an emulated CPU of the other maker
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from repeatable.cpus import emulating_variables, other_makers_cpu
from support.tiny_models import write_image_model, write_text_model

from bcn_mm.core.hashing import digest_json
from bcn_mm.study.contents import stage_contents
from bcn_mm.study.params import load_params

HERE = Path(__file__).parent
HASHES = HERE / "hashes.json"
LIBRARIES = ("av", "faiss-cpu", "numpy", "opencv-python", "scikit-learn", "scipy", "torch", "transformers")
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def write_study(folder, run):
    run("bcn-mm", "init", folder)
    shutil.copyfile(HERE / "hashed_params.yaml", folder / "params.yaml")
    write_text_model(folder / "text_model", width=16)
    write_image_model(folder / "image_model", width=32)
    return folder


def stage_hashes(folder):
    """One for each stage, in the graph's order. Pictures are left out, since they follow the machine's fonts."""
    params = load_params(folder / "params.yaml")
    hashes = {}
    for stage, outputs in stage_contents(params, params.reports).items():
        if digests := {name: digest for name, digest in outputs.items() if not name.endswith(".png")}:
            hashes[stage] = digest_json(digests)[:16]
    return hashes


def installed_versions():
    return {"python": "{}.{}".format(*sys.version_info), **{name: version(name) for name in LIBRARIES}}


def committed():
    return json.loads(HASHES.read_text(encoding="utf-8"))


def differing_stages(hashes):
    expected = committed()["stages"]
    return [stage for stage in expected | hashes if hashes.get(stage) != expected.get(stage)]


def _run(*command, cwd=None, variables=None):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(list(map(str, command)), cwd=cwd, env=os.environ | {"PATH": path} | (variables or {}), check=True)


def _main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--write", action="store_true", help="rewrite hashes.json")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--qemu", nargs="?", const=other_makers_cpu(), metavar="CPU", help="a model of QEMU's")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        study = write_study(Path(scratch, "study"), _run)
        emulating = emulating_variables(Path(scratch, "qemu"), arguments.qemu) if arguments.qemu else {}
        _run("bcn-mm", "run", "--jobs", arguments.jobs, cwd=study, variables=NO_GPU | emulating)
        hashes = stage_hashes(study)
    if arguments.write:
        HASHES.write_text(json.dumps({"versions": installed_versions(), "stages": hashes}, indent=1) + "\n")
        print(f"Wrote the hashes of {len(hashes)} stages.")
    elif differing := differing_stages(hashes):
        sys.exit(f"These stages differ, in the graph's order: {', '.join(differing)}")
    else:
        print(f"All {len(hashes)} stages have their committed hashes.")


if __name__ == "__main__":
    _main()
