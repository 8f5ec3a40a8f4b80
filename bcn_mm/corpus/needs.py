"""What downloading from YouTube needs besides this package."""

import shutil
from collections.abc import Mapping
from importlib.util import find_spec

ADVICE = "pip install 'bcn_mm[collect]' brings all but ffmpeg"


def lacking_for_youtube(site_options: Mapping[str, object] | None = None) -> list[str]:
    lacking = [name for name in ("yt-dlp", "yt-dlp-ejs") if find_spec(name.replace("-", "_")) is None]
    if "yt-dlp" not in lacking:
        from bcn_mm.corpus.sessions import has_javascript_runtime

        lacking += [] if has_javascript_runtime(site_options) else ["a JavaScript runtime such as deno"]
    return lacking + ([] if shutil.which("ffmpeg") else ["ffmpeg"])
