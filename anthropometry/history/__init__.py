"""Each person's visits over time, and which of their changes are larger than the noise."""

lazy from anthropometry.history.api import compare_visits

__all__ = ["compare_visits"]
