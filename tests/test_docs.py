"""The manual's examples run, from a copy of what a fresh clone has."""

import re

import pytest

from tests.examples import PAGES, prepare_clone, read_code_blocks, run_code_blocks
from tests.web.client import run_server

FAILURE_PATTERN = re.compile(r"\(failed\)|,failed,|\b[1-9]\d* failed\b|Traceback")
NUMBER_PATTERN = re.compile(r"(?<![\w.])-?\d+(?:\.\d*)?")


@pytest.fixture
def clone(tmp_path, monkeypatch):
    return prepare_clone(tmp_path, monkeypatch)


@pytest.fixture
def api_server(monkeypatch):
    with run_server() as server:
        monkeypatch.setenv("API", f"{server.origin}/api/v1")
        yield


def assert_output_matches(actual, expected):
    """Compare the text exactly but for whitespace, and the numbers to 0.5% or 0.01."""
    assert NUMBER_PATTERN.sub("#", actual).split() == NUMBER_PATTERN.sub("#", expected).split()
    actual_numbers, expected_numbers = (
        list(map(float, NUMBER_PATTERN.findall(text))) for text in (actual, expected)
    )
    assert actual_numbers == pytest.approx(expected_numbers, rel=0.005, abs=0.01)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if read_code_blocks(p, "(?:sh|python)")], ids=lambda page: page.name
)
def test_examples_print_what_the_manual_shows(page, clone, request):
    """No command reports a failed row, and the Python blocks print the page's `output` blocks."""
    if page.name == "api.md":
        request.getfixturevalue("api_server")
    shell = run_code_blocks(read_code_blocks(page, "sh"), "sh", clone)
    assert FAILURE_PATTERN.findall(shell.stdout + shell.stderr) == []
    python = run_code_blocks(read_code_blocks(page, "python"), "python", clone)
    assert_output_matches(python.stdout, "".join(read_code_blocks(page, "output")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_link_targets_exist(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
