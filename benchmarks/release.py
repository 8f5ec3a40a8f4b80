"""An earlier release as a peer, and what a whole command costs."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

from turns import cpu_seconds

from bcn_mm.core.processors import cpu_model
from bcn_mm.core.repeatable import cpu_flags

OURS, LAST_RELEASE = Path(__file__).resolve().parents[1], "689afac"
BCN_MM = ("-c", "from bcn_mm.cli.main import main; main()")
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


def release_folder(release: str, scratch: Path) -> Path:
    """`release` is a folder that holds its source, or a git revision, which is unpacked below `scratch`."""
    if Path(release).is_dir():
        return Path(release).resolve()
    archive = subprocess.run(["git", "-C", OURS, "archive", release], stdout=subprocess.PIPE, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(scratch / "release", filter="data")
    return scratch / "release"


def timed_python(source: Path, *arguments: object, cwd: Path, **variables: str) -> tuple[float, str]:
    """The CPU seconds, children included, and the output of Python on one thread, with bcn_mm taken from `source`."""
    command, started = [sys.executable, *map(str, arguments)], cpu_seconds()
    environment = {**os.environ, **_ONE_THREAD, "PYTHONPATH": str(source), **variables}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed with the source in {source}:\n{done.stderr}")
    return cpu_seconds() - started, done.stdout


def cpu_kind() -> str:
    kinds = {"avx512_bf16": "native bfloat16", "avx512f": "AVX-512", "avx2": "AVX2"}
    return f"{cpu_model()}, with {next((kind for flag, kind in kinds.items() if flag in cpu_flags()), 'no AVX2')}"
