"""Training code for every shipped model."""
