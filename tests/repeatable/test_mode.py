"""Entering the mode. Each test starts a process, since the mode is a process's."""

import json
import sys

import pytest

pytestmark = pytest.mark.needs("avx2")

ASKED = {"BCN_MM_REPEATABLE": "1"}
STATE = """
import json, os
from bcn_mm.core.keys import make_key
from bcn_mm.results.records import describe_environment
state = {"recorded": describe_environment("cpu")["repeatable"], "settings": make_key([], {"size": 1}).settings}
print(json.dumps({**state, "passed on": os.environ.get("BCN_MM_REPEATABLE")}))
"""
ON = {"recorded": True, "settings": {"size": 1, "repeatable": True}, "passed on": "1"}
OFF = {"recorded": False, "settings": {"size": 1}, "passed on": None}

IN_WORKERS = """
import ctypes, json
import bcn_mm

def kernels():
    import av._core, cv2, faiss, threadpoolctl
    import bcn_mm.video
    pools = threadpoolctl.threadpool_info()
    flags = ctypes.CDLL(av._core.__file__).av_get_cpu_flags()
    return {
        "threads": sorted({pool["num_threads"] for pool in pools} | {cv2.getNumThreads()}),
        "blas": sorted({pool["architecture"] for pool in pools if pool["internal_api"] == "openblas"}),
        "ipp": cv2.ipp.useIPP(),
        "ffmpeg": hex(flags),
    }

import joblib
print(json.dumps([kernels(), *joblib.Parallel(2)([joblib.delayed(kernels)()])]))
"""


def python(run, code, variables=None):
    return run(sys.executable, "-c", code, variables=variables)


@pytest.mark.parametrize(("variables", "state"), [(ASKED, ON), ({"BCN_MM_REPEATABLE": "0"}, OFF | {"passed on": "0"})])
def test_keys_and_records_follow_the_variable(run, variables, state):
    done = python(run, STATE, variables)
    assert (json.loads(done.stdout), done.stderr) == (state, "")


@pytest.mark.parametrize(
    ("text", "state"), [("repeatable: true", ON), ("repeatable: false", OFF), ("seeds: [0]", OFF), ("[broken", OFF)]
)
def test_a_profile_asks_for_it_before_the_command_line_has_loaded_a_library(run, tmp_path, text, state):
    (tmp_path / "params.yaml").write_text(text)
    start = "import pathlib, bcn_mm.cli.main, bcn_mm.cli.stages as cli; cli.enter_mode_of(pathlib.Path('params.yaml'))"
    done = run(sys.executable, "-c", start + STATE, cwd=tmp_path)
    assert (json.loads(done.stdout), done.stderr) == (state, "")


def test_a_process_that_asks_too_late_says_so_once_and_goes_on(run):
    done = python(run, "import numpy, bcn_mm.core.repeatable as mode; mode.enter()" + STATE, ASKED)
    assert json.loads(done.stdout) == OFF
    assert done.stderr.count("Not in the repeatable mode: numpy was loaded") == 1


def test_a_cpu_without_avx2_says_so_and_goes_on(run, tmp_path):
    (tmp_path / "cpuinfo").write_text("processor : 0\nFeatures : fp asimd\n")
    on_arm = "import pathlib, bcn_mm.core.repeatable as mode; mode._CPU_INFO = pathlib.Path('cpuinfo'); mode.enter()"
    done = run(sys.executable, "-c", on_arm + STATE, cwd=tmp_path)
    assert json.loads(done.stdout) == OFF
    assert "x86-64 CPU with AVX2" in done.stderr


def test_it_overrules_what_the_shell_has_set_also_in_workers(run):
    preset = {"OMP_NUM_THREADS": "4", "OPENBLAS_CORETYPE": "Nehalem", "NPY_DISABLE_CPU_FEATURES": "X86_V4"}
    done = python(run, IN_WORKERS, ASKED | preset)
    # FFmpeg's flags are those of a Haswell, less AES-NI.
    expected = {"threads": [1], "blas": ["Haswell"], "ipp": False, "ffmpeg": "0x207d3db"}
    assert (json.loads(done.stdout), done.stderr) == ([expected, expected], "")
