"""Pre-training on a frozen trunk's features. Light to import: `dataset` is what a config registers."""
