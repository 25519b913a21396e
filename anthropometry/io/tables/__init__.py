"""Table input and output."""
