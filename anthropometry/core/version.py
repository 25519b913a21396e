"""The package version, which results, reports and pattern files record."""

__version__ = "0.3.0"
