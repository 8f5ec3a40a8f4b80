"""Which labels look wrong, and which clips are copies."""

PICTURE_MODEL = "facebook/dinov2-small"
TITLE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
