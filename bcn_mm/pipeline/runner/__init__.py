"""`bcn-mm run`: DVC's graph, with independent stages side by side on this machine or on a Slurm cluster."""
