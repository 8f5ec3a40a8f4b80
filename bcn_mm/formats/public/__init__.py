"""Public data sets by name: the catalogue, and getting one of them into a folder."""
