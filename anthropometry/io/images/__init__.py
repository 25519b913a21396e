"""Image and mask input and output."""
