"""Which labels look wrong, and which clips are copies."""
