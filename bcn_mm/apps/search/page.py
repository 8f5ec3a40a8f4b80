"""Hits as one HTML file, in which each plays."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from bcn_mm.apps.pages import render
from bcn_mm.apps.previews import players
from bcn_mm.apps.search.hits import Query, hit_rows
from bcn_mm.core.files import write_text
from bcn_mm.encoders.cache import cache_folder

# The previews lie in the page, so many queries share what one could fill.
_HITS_A_PAGE, _LEAST_A_QUERY = 200, 10


def write_page(path: Path, results: Mapping[Query, pd.DataFrame]) -> None:
    most = max(_LEAST_A_QUERY, _HITS_A_PAGE // len(results))
    shown = {query: hit_rows(hits.head(most)) for query, hits in results.items()}
    clips = list(dict.fromkeys(hit.segment for hits in shown.values() for hit in hits))
    player_of = dict(zip(clips, players(clips, cache_folder(None)), strict=True))
    write_text(path, render("search/page.html", results=results, shown=shown, player_of=player_of))
