"""Several models on the same clips, with paired verdicts."""
