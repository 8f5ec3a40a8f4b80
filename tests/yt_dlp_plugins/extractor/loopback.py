"""Gives yt-dlp a search prefix for the tests' own server, as `ytsearch` is for YouTube."""

import os

from yt_dlp.extractor.common import SearchInfoExtractor


class LoopbackSearchIE(SearchInfoExtractor):
    _SEARCH_KEY = "loopbacksearch"

    def _search_results(self, query):
        server = f"http://127.0.0.1:{os.environ['LOOPBACK_PORT']}"
        for found in self._download_json(f"{server}/search", query, query={"q": query}):
            yield self.url_result(f"{server}/{found['id']}.mp4", **found)
