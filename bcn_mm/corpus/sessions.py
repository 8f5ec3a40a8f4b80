"""yt-dlp's sessions, with the user's cookies and options, and what it needs installed."""

import io
import logging
import shlex
from collections.abc import Mapping
from optparse import OptParseError
from pathlib import Path
from typing import Any

from bcn_mm.core.errors import InputError
from bcn_mm.formats.text_files import read_text

try:
    import yt_dlp
except ModuleNotFoundError as error:
    raise InputError("this command needs yt-dlp: pip install 'bcn_mm[collect]'") from error

SILENT = logging.Logger("yt-dlp", logging.CRITICAL)
# Retries are ours, so that they are paced.
OPTIONS = {"logger": SILENT, "quiet": True, "color": "never", "retries": 0, "extractor_retries": 0, "cachedir": False}
TIMEOUT_SECONDS = 30
# They say which files a download leaves, and where.
_OURS_ALONE = frozenset(["download_ranges", "extract_flat", "ignoreerrors", "outtmpl", "paths"])

SiteOptions = Mapping[str, Any]  # as `yt_dlp.YoutubeDL` takes them, but with the cookie file's text as `cookies`


def youtube_dl(site_options: SiteOptions | None = None, **options: Any) -> Any:
    options = {**OPTIONS, "socket_timeout": TIMEOUT_SECONDS, **options, **(site_options or {})}
    if cookies := options.pop("cookies", None):
        # A session writes its cookies back as it ends, and several at once would tear the user's file.
        options["cookiefile"] = io.StringIO(cookies, newline=None)
    return yt_dlp.YoutubeDL(options)


def search_session(site_options: SiteOptions | None) -> "yt_dlp.YoutubeDL":
    """Left alone, yt-dlp ends a search that YouTube cuts short as if it had no more results.

    A download must not be as strict, or a dead video's incomplete page would hide why it is gone.
    """
    given = (site_options or {}).get("extractor_args") or {}
    strict = {**given, "youtube": {"raise_incomplete_data": ["true"], **given.get("youtube", {})}}
    return youtube_dl({**(site_options or {}), "extractor_args": strict}, extract_flat="in_playlist")


def parse_site_options(arguments: str, cookies: Path | None) -> SiteOptions:
    """`arguments` are written as on yt-dlp's own command line."""
    try:
        usual, parsed = (yt_dlp.parse_options(["--ignore-config", *words]) for words in ([], shlex.split(arguments)))
    except (OptParseError, ValueError) as error:
        raise InputError(f"--yt-dlp: {str(error).strip().splitlines()[-1]}") from error
    options = {name: value for name, value in parsed.ydl_opts.items() if value != usual.ydl_opts[name]}
    if refused := [*parsed.urls, *sorted(options.keys() & _OURS_ALONE)]:
        raise InputError(f"--yt-dlp cannot take {refused[0]}: what is fetched, and where to, follows from the corpus")
    if cookie_file := options.pop("cookiefile", cookies):
        options["cookies"] = read_text(Path(cookie_file).expanduser())
    try:
        with youtube_dl(options) as session:
            count = len(session.cookiejar)
    except (yt_dlp.utils.YoutubeDLError, ValueError) as error:
        cause = "not a cookie file in the Netscape format" if cookie_file else str(error).removeprefix("ERROR: ")
        raise InputError.at(cookie_file or "--yt-dlp", cause) from error
    if cookie_file and not count:
        raise InputError.at(cookie_file, "holds no cookie in the Netscape format, whose cells are separated by tabs")
    return options


def has_javascript_runtime(site_options: SiteOptions | None = None) -> bool:
    with youtube_dl(site_options) as session:
        return any(runtime and runtime.info and runtime.info.supported for runtime in session._js_runtimes.values())
