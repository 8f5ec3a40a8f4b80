"""Building a web corpus: queries, download, clip sampling, deduplication and statistics."""
