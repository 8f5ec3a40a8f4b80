"""Real yt-dlp and FFmpeg against a server of the tests' own, on loopback."""

import json
import re
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from urllib.parse import parse_qs, urlparse

import pandas as pd
import pytest
from support.videos import frame_numbers, write_numbered
from yt_dlp.utils import DownloadError

from bcn_mm.corpus.downloader import Downloader
from bcn_mm.corpus.settings import Politeness
from bcn_mm.formats import read_dataset
from bcn_mm.formats.yovo import write_yovo

QUICKLY = ["--rate", 100, "--backoff", 0.01, "--retries", 1, "--json"]
AWKWARD_QUERY = "-x $(touch pwned) ../a&b"
RESULTS = {
    "kite": [
        {"id": "-long", "title": "two\nlines", "duration": 18},
        {"id": "../escape", "title": "unsafe id", "duration": 18},
        {"id": "live", "title": "no duration"},
    ],
    AWKWARD_QUERY: [{"id": "short", "title": "=1+1", "duration": 3}],
}


class Site(BaseHTTPRequestHandler):
    """`server.faults` gives a name's answers in turn: a status, or `drop`. The last is repeated."""

    def do_GET(self):
        address = urlparse(self.path)
        name = parse_qs(address.query)["q"][0] if address.path == "/search" else Path(address.path).stem
        answers = self.server.faults.get(name, [200])
        answer = answers[min(self.server.requests[name], len(answers) - 1)]
        self.server.requests[name] += 1
        if answer not in (200, "drop"):
            return self.send_error(answer)
        whole = json.dumps(RESULTS[name]).encode() if address.path == "/search" else self.server.video
        start = int(re.match(r"bytes=(\d+)", self.headers.get("Range", "bytes=0"))[1])
        self.send_response(206 if "Range" in self.headers else 200)
        self.send_header("Content-Type", "video/mp4")
        self.send_header("Content-Length", len(whole) - start)
        self.send_header("Content-Range", f"bytes {start}-{len(whole) - 1}/{len(whole)}")
        self.end_headers()
        self.wfile.write(whole[start : len(whole) * 4 // 5 if answer == "drop" else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def site(run, tmp_path_factory):
    plain = write_numbered(tmp_path_factory.mktemp("site") / "plain.mp4", 180)
    # With its index first, as on the web, a file that is cut short still starts to play.
    run("ffmpeg", "-i", plain, "-c", "copy", "-movflags", "faststart", plain.with_name("web.mp4"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.video, server.faults, server.requests = plain.with_name("web.mp4").read_bytes(), {}, Counter()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def command(run, site, tmp_path):
    variables = {"PYTHONPATH": str(Path(__file__).parents[1]), "LOOPBACK_PORT": str(site.server_port), "no_proxy": "*"}
    where = {
        "fetch": ["--address", f"http://127.0.0.1:{site.server_port}/{{id}}.mp4"],
        "collect": ["--search", "loopbacksearch"],
    }

    def command(name, *arguments, succeeds=True):
        options = {"cwd": tmp_path, "succeeds": succeeds, "variables": variables}
        return json.loads(run("bcn-mm", name, *arguments, *where[name], *QUICKLY, **options).stdout)

    return command


@pytest.mark.needs("ffmpeg")
def test_from_queries_to_readable_clips(site, command, tmp_path):
    (tmp_path / "queries.txt").write_text(f"kite\n{AWKWARD_QUERY}\n")
    site.faults = {"kite": [429, 200], AWKWARD_QUERY: [500, 500, 200]}
    collect = ["collect", "queries.txt", "--out", "100% web", "--seconds", 2]
    assert [search["id"] for search in command(*collect, succeeds=False)["failed"]] == [AWKWARD_QUERY]
    assert command(*collect) == {"queries": 2, "videos": 2, "clips": 4, "failed": []}
    assert site.requests == {"kite": 2, AWKWARD_QUERY: 3}

    assert command("fetch", "100% web") == {"present": 0, "done": 2, "dead": 0, "failed": 0}
    table = read_dataset(tmp_path / "100% web", "yovo")
    assert table.clips["title"].tolist() == ["two lines"] * 3 + ["=1+1"]
    assert table.count_frames().tolist() == [20] * 4
    assert [frame_numbers(table.clip(row).read([0]))[0] for row in range(4)] == [20, 80, 140, 5]
    assert {path.name for path in tmp_path.iterdir()} == {"queries.txt", "100% web"}


@pytest.mark.needs("ffmpeg")
def test_a_rerun_continues_and_a_dead_video_is_recorded_once(site, command, tmp_path):
    site.faults = {"gone": [404], "busy": [429, 200], "shaky": [200, "drop", 200], "broken": ["drop"]}
    clips = pd.DataFrame({"video": ["fine", *site.faults], "start": 10, "end": 18, "label": 0, "title": ""})
    write_yovo(tmp_path, "X", ["q"], clips)
    assert command("fetch", ".", succeeds=False) == {"present": 0, "done": 3, "dead": 1, "failed": 1}
    assert read_dataset(tmp_path, "yovo").count_frames().tolist() == [80, 0, 80, 80, 0]

    with (tmp_path / "fetch_status.jsonl").open("a") as log:
        log.write('{"id": "cut short by a ki')
    site.faults, site.requests = {}, Counter()
    assert command("fetch", ".") == {"present": 3, "done": 1, "dead": 1, "failed": 0}
    assert set(site.requests) == {"broken"}
    lines = (tmp_path / "fetch_status.jsonl").read_text().splitlines()
    assert sum('"gone"' in line for line in lines) == 1
    assert json.loads(lines[-1]) == {"id": "broken", "state": "done"}


def test_no_more_than_the_workers_run_at_once():
    together, running, counts = threading.Barrier(3, timeout=60), set(), []

    def work(item):
        running.add(item)
        together.wait()
        counts.append(len(running))
        together.wait()
        running.remove(item)
        return {}

    list(Downloader(Politeness(workers=3, rate=1000)).run(work, range(9), "", 9))
    assert counts == [3] * 9


def test_attempts_are_paced_and_back_off(monkeypatch):
    clock, starts = [0.0], []
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: clock.__setitem__(0, clock[0] + seconds))

    def work(item):
        starts.append(clock[0])
        if item == "throttled":
            raise DownloadError("Video unavailable. This content isn't available, try again later.")
        return {}

    downloader = Downloader(Politeness(workers=1, rate=2, retries=2, backoff=4))
    outcomes = dict(downloader.run(work, ["first", "throttled", "last"], "", 3))
    assert [later - earlier for earlier, later in pairwise(starts)] == [0.5, 4, 8, 16]
    assert outcomes["throttled"]["state"] == "failed"
