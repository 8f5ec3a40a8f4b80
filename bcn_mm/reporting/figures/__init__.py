"""The figures, as `Picture`s. One is drawn, and matplotlib is imported, only when it is saved."""
