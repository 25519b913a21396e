"""Parallel and distributed execution."""

lazy from anthropometry.parallel.mapping import map_in_parallel, map_unordered
lazy from anthropometry.parallel.progress import track_progress

__all__ = ["map_in_parallel", "map_unordered", "track_progress"]
