"""Title features, the gap statistic, text prototypes and the primary text targets."""
