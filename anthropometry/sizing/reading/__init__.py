"""Parsing a size chart as a brand prints it: labels, layout, ranges and trade conventions."""
