"""Which labels are wrong, and a classifier that learns in spite of them. All of it works on plain arrays."""
