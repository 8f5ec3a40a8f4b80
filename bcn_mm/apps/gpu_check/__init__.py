"""`bcn-mm check-gpu`: small trials of the real code on a card, judged against the same on the CPU."""
