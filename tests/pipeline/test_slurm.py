"""`--slurm` on a real cluster of one node, which the tests start for themselves on loopback."""

import getpass
import json
import os
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from support.chores import started

pytestmark = pytest.mark.needs("slurm")

CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MpiDefault=none
KillWait=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=usual Nodes=ALL Default=YES State=UP
PartitionName=storage Nodes=ALL State=UP
"""


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def wait_until(holds, log):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.2)


@pytest.fixture(scope="module")
def cluster_config():
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        # A socket's path must be short, and munge wants a folder that all may enter.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        host, log = socket.gethostname().partition(".")[0], folder / "log"
        config = CONFIG.format(host=host, folder=folder, user=getpass.getuser(), ports=[free_port(), free_port()])
        (folder / "slurm.conf").write_text(config)
        (folder / "state").mkdir(), (folder / "spool").mkdir()
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))

        def serve(*command):
            output = stack.enter_context(log.open("a"))
            daemon = stack.enter_context(subprocess.Popen(command, stdout=output, stderr=output))
            stack.callback(daemon.terminate)

        subprocess.run(["mungekey", "--create", f"--keyfile={folder}/key"], check=True)
        places = {"key-file": "key", "socket": "munge.socket", "pid-file": "munge.pid", "seed-file": "seed"}
        serve("munged", "--foreground", "--force", *(f"--{option}={folder / name}" for option, name in places.items()))
        wait_until((folder / "munge.socket").exists, log)
        serve("slurmctld", "-D")
        serve("slurmd", "-D", "-N", host)
        wait_until(lambda: ask("sinfo", "--noheader", "--format=%T") == "idle", log)
        yield os.environ["SLURM_CONF"]


@pytest.fixture
def on_slurm(run, chores, cluster_config):
    (chores / "slurm.yaml").write_text(
        "default: {time: 10}\ndata: {partition: storage}\ngenerate: {cpus_per_task: 2}\n"
    )

    def on_slurm(*targets, succeeds=True):
        command = ("bcn-mm", "run", *targets, "--slurm", "slurm.yaml", "--json")
        return run(*command, cwd=chores, succeeds=succeeds, variables={"SLURM_CONF": cluster_config})

    return on_slurm


def test_each_stage_is_a_job_with_the_resources_of_its_kind(run, chores, on_slurm):
    ran = json.loads(on_slurm("tidy@a", "pack_benchmark").stdout)["ran"]
    assert sorted(ran) == ["chore@a", "generate@demo", "pack_benchmark@ucf101", "tidy@a"]
    jobs = ask("squeue", "--noheader", "--states=all", "--format=%j %P %C %l %T").splitlines()
    assert set(jobs) >= {
        "generate@demo storage 2 10:00 COMPLETED",
        "pack_benchmark@ucf101 storage 1 10:00 COMPLETED",
        "tidy@a usual 1 10:00 COMPLETED",
    }
    assert (chores / "reports/demo/a.txt").read_text() == "A"
    assert run("dvc", "repro", "tidy@a", "pack_benchmark", cwd=chores).stdout.count("Running stage") == 1


def test_a_cancelled_job_stops_only_what_depends_on_it(chores, on_slurm):
    with started(chores, "a", "--slurm", "slurm.yaml") as (runner, (_, job)):
        subprocess.run(["scancel", job], check=True)
        outcome = json.loads(runner.communicate(timeout=120)[0])
    assert outcome["failed"] == {"chore@a": outcome["failed"]["chore@a"]}
    assert outcome["failed"]["chore@a"].startswith(f"Slurm's job {job} ended as CANCELLED")
    assert (outcome["ran"], outcome["blocked"], runner.returncode) == (["chore@b", "tidy@b"], ["tidy@a"], 1)
    assert json.loads(on_slurm("tidy").stdout)["ran"] == ["chore@a", "tidy@a"]


def test_a_stopped_run_cancels_its_jobs(chores, on_slurm):
    with started(chores, "a", "--slurm", "slurm.yaml") as (runner, (_, job)):
        runner.terminate()
        runner.wait(60)
        assert ask("squeue", "--noheader", "--states=all", f"--jobs={job}", "--format=%T") in (
            "COMPLETING",
            "CANCELLED",
        )


@pytest.mark.parametrize(
    ("resources", "message"),
    [
        ("training: {time: 5}", "slurm.yaml: training is no kind of stage and no stage"),
        ("train: {gpu: 1}", "slurm.yaml: train: Unavailable parameter(s): ['gpu']"),
        ("data: {partition: nowhere}", "Slurm refused it"),
    ],
)
def test_wrong_resources_are_named(chores, on_slurm, resources, message):
    (chores / "slurm.yaml").write_text(resources)
    assert message in on_slurm("chore@a", succeeds=False).stderr
