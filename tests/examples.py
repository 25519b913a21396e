"""Parsing and running the manual's code blocks."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
INTERPRETERS = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}


def read_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def prepare_clone(directory, monkeypatch):
    """Give `directory` the fixtures of a fresh clone, with the command on PATH and no real data."""
    shutil.copytree(ROOT / "fixtures", directory / "fixtures", ignore=shutil.ignore_patterns(".*"))
    (directory / "notebooks").mkdir()
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("ANTHROPOMETRY_DATA", str(directory / "absent"))
    return directory


def run_code_blocks(blocks, language, directory):
    """Run `blocks` as one script in `directory`, assert success, and return the process."""
    command = [*INTERPRETERS[language], "\n".join(blocks)]
    process = subprocess.run(command, cwd=directory, capture_output=True, encoding="utf-8")
    assert process.returncode == 0, process.stderr
    return process
