"""What was measured: typed results, which of them belong together, and the one statistics."""
