import pytest

from anthropometry.sizing import load_sizers


@pytest.fixture
def write_table(tmp_path):
    """Write a small table, with ` | ` between its lines."""

    def write(name, text):
        path = tmp_path / name
        path.write_text(text.replace(" | ", "\n"))
        return path

    return write


@pytest.fixture
def load_chart(write_table):
    return lambda text, name="shirt", **options: load_sizers(
        [write_table(f"{name}.csv", text)], **options
    )
