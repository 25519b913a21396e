"""The benchmarks write the manual's tables of figures."""

import re

import pytest

from benchmarks import tables
from tests.examples import PAGES, ROOT

PAGE = "Before\n\n<!--figures:a.b-->\n\n| Old |\n|---|\n| 1 |\n\n<!--/figures-->\n\nAfter\n"
ROWS = [{"Girth": "Chest", "mm": 20}, {"Girth": r"Hip \1"}]


@pytest.fixture
def page(tmp_path, monkeypatch):
    path = tmp_path / "page.md"
    path.write_text(PAGE + PAGE.replace("a.b", "a.c"))
    monkeypatch.setattr(tables, "MANUAL_PAGES", [path])
    monkeypatch.delenv("ANTHROPOMETRY_MODELS", raising=False)
    return path


def test_publishing_replaces_only_its_own_region(page):
    tables.publish_table("a.b", ROWS)
    table = "| Girth | mm |\n|---|---|\n| Chest | 20 |\n| Hip \\1 |  |"
    expected = PAGE.replace("| Old |\n|---|\n| 1 |", table) + PAGE.replace("a.b", "a.c")
    assert page.read_text() == expected


def test_a_reduced_run_and_trial_models_only_print(page, monkeypatch, capsys):
    original = page.read_text()
    tables.publish_table("a.b", ROWS, is_full_size=False)
    monkeypatch.setenv("ANTHROPOMETRY_MODELS", "trial")
    tables.publish_table("a.b", ROWS)
    assert page.read_text() == original
    assert capsys.readouterr().out.count("| Chest | 20 |") == 2


def test_publishing_without_a_region_is_an_error(page):
    with pytest.raises(LookupError, match=r"figures:a\.missing"):
        tables.publish_table("a.missing", ROWS)


def test_each_published_table_has_exactly_one_region():
    regions = [
        name
        for path in PAGES
        for name in re.findall(r"^<!--figures:(\S+)-->$", path.read_text("utf-8"), re.M)
    ]
    published = [
        name
        for path in (ROOT / "benchmarks").glob("*.py")
        for name in re.findall(rf'publish\w*\(\s*"({path.stem}\.\w+)"', path.read_text("utf-8"))
    ]
    assert sorted(regions) == sorted(published)
