"""The chart fixtures, shared with the sizing tests."""

from tests.sizing.conftest import load_chart, write_table

__all__ = ["load_chart", "write_table"]
