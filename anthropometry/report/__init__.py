"""The printable HTML report of a batch."""
