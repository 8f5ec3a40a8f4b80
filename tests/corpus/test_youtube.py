"""yt-dlp's own YouTube extractors, on replies in YouTube's form. No request leaves this process."""

import io
import json
import shutil
import sys
import time

import pandas as pd
import pytest
from yt_dlp import YoutubeDL
from yt_dlp.networking import Response
from yt_dlp.utils import DownloadError

from bcn_mm.core.errors import InputError
from bcn_mm.corpus.collect import collect
from bcn_mm.corpus.downloader import Downloader
from bcn_mm.corpus.fetch import STATUS_FILE, fetch
from bcn_mm.corpus.needs import lacking_for_youtube
from bcn_mm.corpus.sessions import parse_site_options
from bcn_mm.corpus.settings import Politeness, Sampling
from bcn_mm.corpus.status import StatusLog
from bcn_mm.formats.yovo import write_yovo

QUICKLY = Politeness(workers=1, rate=1000, retries=0, backoff=0)
VIDEO = "abcdefghijk"


def refusal(reason, subreason=None, **screen):
    message = {"reason": {"simpleText": reason}, **({"subreason": {"simpleText": subreason}} if subreason else {})}
    screen = {"playerErrorMessageRenderer": message, **screen}
    return {"playabilityStatus": {"status": "ERROR", "reason": reason, "errorScreen": screen}}


@pytest.fixture
def site(monkeypatch):
    """`site.replies` are given in turn to the requests of the API, and the last is repeated."""

    class Site:
        replies, requests = [], []

    def answer(session, request):
        Site.requests.append((request, session.cookiejar.get_cookie_header(request.url), session.params))
        body = "<html></html>"
        if "/youtubei/" in request.url:
            body = json.dumps(Site.replies.pop(0) if len(Site.replies) > 1 else Site.replies[0])
        return Response(io.BytesIO(body.encode()), request.url, {})

    monkeypatch.setattr(YoutubeDL, "urlopen", answer)
    return Site


@pytest.fixture
def fetched(tmp_path, site):
    write_yovo(tmp_path, "X", ["q"], pd.DataFrame({"video": [VIDEO], "start": 0, "end": 1, "label": 0, "title": ""}))

    def fetched(reply, **options):
        site.replies, site.requests = [reply], []
        address = "https://www.youtube.com/watch?v={id}"
        states = fetch(tmp_path, address=address, height=360, politeness=QUICKLY, **options)
        return next(state for state, count in states.items() if count)

    return fetched


@pytest.mark.needs("ffmpeg")
@pytest.mark.parametrize(
    ("reply", "state"),
    [
        (refusal("Video unavailable"), "dead"),
        (refusal("Video unavailable", "This video has been removed by the uploader"), "dead"),
        (refusal("Private video", "Sign in if you've been granted access to this video"), "dead"),
        (refusal("Video unavailable", "This content isn't available, try again later."), "failed"),
        (refusal("Video unavailable", "This content isn\u2019t available."), "failed"),
        (refusal("Video unavailable", playerCaptchaViewModel={"id": 1}), "failed"),
        (refusal("Sign in to confirm you\u2019re not a bot", "This helps protect our community."), "failed"),
    ],
)
def test_a_block_is_not_a_dead_video(fetched, tmp_path, reply, state):
    assert fetched(reply) == state
    assert reply["playabilityStatus"]["reason"] in next(iter(StatusLog(tmp_path / STATUS_FILE)))["reason"]


@pytest.mark.needs("ffmpeg")
def test_the_dead_are_asked_for_again_only_on_request(fetched, site):
    fetched(refusal("Video unavailable"))
    block = refusal("Video unavailable", "This content isn't available.")
    assert (fetched(block), site.requests) == ("dead", [])
    assert fetched(block, retry_dead=True) == fetched(block) == "failed"


@pytest.mark.needs("ffmpeg")
def test_a_block_that_an_earlier_release_logged_as_dead_is_retried(fetched, site, tmp_path):
    reason = "Video unavailable. YouTube is requiring a captcha challenge before playback"
    StatusLog(tmp_path / STATUS_FILE).add({"id": VIDEO, "state": "dead", "reason": reason})
    fetched(refusal("Video unavailable"))
    assert site.requests


@pytest.mark.needs("ffmpeg")
def test_cookies_and_options_reach_yt_dlp_and_the_file_stays_as_it_is(fetched, site, tmp_path):
    text = "# Netscape HTTP Cookie File\n.youtube.com\tTRUE\t/\tTRUE\t4000000000\tMINE\t7\n"
    (cookies := tmp_path / "cookies.txt").write_text(text, newline="\r\n")
    options = parse_site_options("--socket-timeout 3 --extractor-args 'youtube:lang=de'", cookies)
    fetched(refusal("Video unavailable"), site_options=options)
    _, header, used = site.requests[0]
    assert ("MINE=7" in header.split("; "), used["socket_timeout"], cookies.read_text()) == (True, 3, text)
    assert used["extractor_args"]["youtube"] == {"lang": ["de"]}


@pytest.mark.parametrize(
    ("words", "message"), [("--no-such", "no such option"), ("-o x", "cannot take outtmpl"), ("'", "quotation")]
)
def test_wrong_options_are_refused(words, message):
    with pytest.raises(InputError, match=message):
        parse_site_options(words, None)


@pytest.mark.parametrize("text", ['[{"name": "a"}]', "", "# Netscape HTTP Cookie File\n.a.com,TRUE,/,TRUE,0,a,1"])
def test_a_file_that_holds_no_cookies_is_refused(tmp_path, text):
    (tmp_path / "cookies.json").write_text(text)
    with pytest.raises(InputError, match="in the Netscape format"):
        parse_site_options("", tmp_path / "cookies.json")


def test_a_search_that_is_cut_short_is_not_done(site, tmp_path):
    video = {"videoRenderer": {"videoId": VIDEO, "title": {"simpleText": "t"}, "lengthText": {"simpleText": "0:30"}}}
    more = {"continuationItemRenderer": {"continuationEndpoint": {"continuationCommand": {"token": "next"}}}}

    def page(*further):
        sections = {"sectionListRenderer": {"contents": [{"itemSectionRenderer": {"contents": [video]}}, *further]}}
        return {"contents": {"twoColumnSearchResultsRenderer": {"primaryContents": sections}}}

    site.replies = [page(), page(more), {"responseContext": {}}]
    options = {"part": "X", "search": "ytsearch", "videos": 5, "sampling": Sampling(), "politeness": QUICKLY}
    summary = collect(["whole", "cut short"], tmp_path, **options)
    assert (summary["clips"], [search["id"] for search in summary["failed"]]) == (3, ["cut short"])
    assert "Incomplete data" in summary["failed"][0]["reason"]


def test_the_default_pace_is_300_an_hour_and_a_run_of_failures_pauses(monkeypatch):
    clock, starts = [0.0], []
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: clock.__setitem__(0, clock[0] + seconds))

    def work(item):
        starts.append(clock[0])
        if item != 4:
            raise DownloadError("Video unavailable")
        return {}

    list(Downloader(Politeness(workers=1)).run(work, range(26), "", 26))
    assert pd.Series(starts).diff()[1:].round().tolist() == [12] * 14 + [60] + [12] * 9 + [120]


@pytest.mark.needs("ffmpeg")
def test_what_youtube_needs_is_installed_and_its_lack_is_seen(monkeypatch):
    assert lacking_for_youtube() == []
    monkeypatch.setitem(sys.modules, "yt_dlp_ejs", None)
    monkeypatch.setattr(shutil, "which", lambda _: None)
    lacking = lacking_for_youtube({"js_runtimes": {"deno": {"path": "/no/such/deno"}}})
    assert lacking == ["yt-dlp-ejs", "a JavaScript runtime such as deno", "ffmpeg"]
