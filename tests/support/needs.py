"""What some slow tests need beyond the README's set-up. Run it to learn what this machine lacks."""

import shutil
import sys
from ctypes.util import find_library
from functools import cache

import joblib
from repeatable.cpus import QEMU, can_be_repeatable


def find_browser():
    return shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


def reaches_the_hub():
    from huggingface_hub import hf_hub_download

    try:
        return bool(hf_hub_download("facebook/dinov2-small", "config.json"))
    except OSError:
        return False


NEEDS = {
    "ffmpeg": (lambda: shutil.which("ffmpeg"), "the ffmpeg program (apt-get install ffmpeg)"),
    "slurm": (
        lambda: all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "munged", "mungekey"])),
        "Slurm on the PATH (apt-get install slurmctld slurmd slurm-client munge)",
    ),
    "libarchive": (lambda: find_library("archive"), "libarchive (apt-get install libarchive-tools)"),
    "browser": (find_browser, "Chromium (apt-get install chromium)"),
    "latex": (
        lambda: shutil.which("pdflatex") and shutil.which("pdftotext"),
        "pdfLaTeX and Poppler (apt-get install texlive-latex-base texlive-latex-recommended poppler-utils)",
    ),
    "qemu": (lambda: shutil.which(QEMU), "QEMU (apt-get install qemu-user)"),
    "hub": (reaches_the_hub, "the Hugging Face hub, or its models in the cache"),
    "two cores": (lambda: joblib.cpu_count() > 1, "a second core"),
    "avx2": (can_be_repeatable, "Linux on an x86-64 CPU with AVX2"),
}


@cache
def lacking(*names):
    return [wanted for is_met, wanted in map(NEEDS.__getitem__, names) if not is_met()]


if __name__ == "__main__" and (missing := lacking(*NEEDS)):
    lines = ["error: the slow tests need what this machine lacks:", *(f"  {wanted}" for wanted in missing)]
    sys.exit("\n".join([*lines, "`make test` needs none of it, and `.venv/bin/pytest PATH` runs what you choose."]))
