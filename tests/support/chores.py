"""A study with some stages that take no time, for tests of the runner."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from support.own_study import edited_params

CHORES = """
import os
import time
from pathlib import Path

from bcn_mm.study.stage import stage

def wait_while(waiting):
    deadline = time.monotonic() + 120
    while waiting():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)

@stage("chore", each={"name": ["a", "b"]}, outputs=["{work}/chores/{name}.txt"], parameters=[], kind="data")
def chore(params, name):
    Path(f"{name}.part").write_text(f"{os.getpid()} {os.environ.get('SLURM_JOB_ID')}")
    Path(f"{name}.part").rename(f"{name}.started")
    wait_while(lambda: Path("meet").exists() and len(list(Path().glob("*.started"))) < 2)
    wait_while(Path(f"{name}.hold").exists)
    if Path(f"{name}.broken").exists():
        raise RuntimeError(f"{name} is broken")
    (params.work / f"chores/{name}.txt").write_text(name)

@stage(
    "tidy",
    each={"name": ["a", "b"]},
    inputs=["{work}/chores/{name}.txt"],
    outputs=["{reports}/{name}.txt"],
    parameters=[],
)
def tidy(params, name):
    (params.reports / f"{name}.txt").write_text((params.work / f"chores/{name}.txt").read_text().upper())
"""


def build_chores(folder, run, write_tiny_params):
    run("bcn-mm", "init", folder)
    write_tiny_params(folder)
    (folder / "my_chores.py").write_text(CHORES)
    with edited_params(folder) as values:
        values["plugins"] = ["my_chores"]
        # Fewer stages are planned sooner.
        del values["corpora"]["large"]
        values["comparisons"].update(pretrain=[], transfer=[], baselines={}, tables=[])
        values["methods"]["from_scratch"] = []
        values["diagnosis"]["runs"] = []
    run("bcn-mm", "graph", "--params", "params.yaml", cwd=folder)
    return folder


@contextmanager
def started(folder, name, *options):
    """`bcn-mm run tidy` in the background, with the chore `name` held up. Gives the runner and the chore's ids."""
    (folder / f"{name}.hold").touch()
    command = [Path(sys.executable).with_name("bcn-mm"), "run", "tidy", "--json", *options]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, env={**os.environ, "DVC_NO_ANALYTICS": "1"}, **streams) as runner:
        try:
            while not (folder / f"{name}.started").exists():
                assert runner.poll() is None, runner.stderr.read()
                time.sleep(0.1)
            yield runner, (folder / f"{name}.started").read_text().split()
        finally:
            (folder / f"{name}.hold").unlink()
