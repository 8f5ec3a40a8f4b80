"""A profile's parameters, and the DVC stages that act on them."""
