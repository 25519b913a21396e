"""Reading and writing photos and tables."""

lazy from anthropometry.io.photos import read_photo
lazy from anthropometry.io.tables.results import read_rows
lazy from anthropometry.io.tables.roster import read_roster
lazy from anthropometry.io.tables.truth import read_truth
lazy from anthropometry.io.tables.writing import write_rows

__all__ = ["read_photo", "read_roster", "read_rows", "read_truth", "write_rows"]
