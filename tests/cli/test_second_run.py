"""Each command that writes gives way to a run that holds its output."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from bcn_mm.cli import mim_scripts
from bcn_mm.core import locks
from bcn_mm.corpus.collect import collect
from bcn_mm.corpus.fetch import fetch
from bcn_mm.corpus.settings import Politeness, Sampling
from bcn_mm.synthetic.generate import generate
from bcn_mm.synthetic.web import WebSettings

COLLECTING = {"part": "web", "search": "nosuchsearch", "videos": 1, "sampling": Sampling(), "politeness": Politeness()}
WRITERS = {
    "web_search_status.jsonl": lambda folder: collect([], folder, **COLLECTING),
    "fetch_status.jsonl": partial(fetch, address="http://127.0.0.1/{id}", height=1, politeness=Politeness()),
    "data": lambda folder: generate(folder / "data", seed=0, web=WebSettings, stand_ins={}),
}


class Waited(Exception):
    pass


@pytest.mark.parametrize("output", WRITERS)
def test_a_writer_waits_before_it_touches_anything(tmp_path, monkeypatch, output):
    def stop(message):
        raise Waited(message)

    monkeypatch.setattr(locks, "note", stop)
    monkeypatch.setattr("shutil.which", lambda name: name)
    with locks.writing(tmp_path / output), ThreadPoolExecutor() as threads, pytest.raises(Waited, match=output):
        threads.submit(WRITERS[output], tmp_path).result()
    assert not list(tmp_path.iterdir())


def test_training_refuses_a_work_folder_that_is_in_use(tmp_path, monkeypatch):
    (tmp_path / "config.py").write_text("randomness = dict(seed=0)\n")
    monkeypatch.setattr(sys, "argv", ["train.py", str(tmp_path / "config.py"), "--work-dir", str(tmp_path / "work")])
    monkeypatch.setenv("LOCAL_RANK", "0")
    refusal = pytest.raises(SystemExit, match="work: another run is writing it")
    with locks.writing(tmp_path / "work"), ThreadPoolExecutor() as threads, refusal:
        threads.submit(mim_scripts.train_main).result()
