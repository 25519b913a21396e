import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
SLOWEST_FILES = ("test_notebooks.py", "test_release_0_2_0.py")


def pytest_collection_modifyitems(items):
    """Collect `SLOWEST_FILES` first, so that `make test` starts each on its own xdist worker."""
    items.sort(key=lambda item: item.path.name not in SLOWEST_FILES)


@pytest.fixture(scope="session")
def real_data():
    directory = Path(os.environ.get("ANTHROPOMETRY_DATA", ROOT.parent / "shared" / "data"))
    if not directory.is_dir():
        pytest.skip("no real data: set ANTHROPOMETRY_DATA")
    return directory


@pytest.fixture(scope="session")
def demo_directory():
    """The directory of rendered demo photos. Copy it before running anything that writes."""
    return ROOT / "fixtures" / "demo"


@pytest.fixture(scope="session")
def rendered_silhouettes(tmp_path_factory):
    """A shared, read-only directory: silhouettes p001 to p004, roster.csv, tape.csv and masks/."""
    from anthropometry.synth.dataset import Series, write_people

    directory = tmp_path_factory.mktemp("silhouettes")
    write_people(directory, 4, Series(follows_guide=True, silhouettes=True, height_px=720))
    return directory


@pytest.fixture
def silhouette_directory(rendered_silhouettes, tmp_path):
    """A writable copy of `rendered_silhouettes` for one test."""
    return shutil.copytree(rendered_silhouettes, tmp_path / "photos")


@pytest.fixture(scope="session")
def chromium():
    """A function that launches headless Chromium from the PATH with extra flags, via Playwright."""
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (executable := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("no browser: install Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        default_flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        launch = playwright.chromium.launch
        yield lambda *flags: launch(executable_path=executable, args=[*default_flags, *flags])


@pytest.fixture(scope="session")
def browser(chromium):
    return chromium()


@pytest.fixture(scope="session")
def node():
    """A function that runs a script in tests/programs and parses the JSON that it prints."""
    directory = ROOT / "tests" / "programs"
    if not shutil.which("node") or not (directory / "node_modules").is_dir():
        pytest.skip("no npm packages: run `npm install` in tests/programs")

    def run_script(script, *files):
        process = subprocess.run(
            ["node", directory / script, *files], capture_output=True, text=True
        )
        assert process.returncode == 0, process.stderr
        return json.loads(process.stdout)

    return run_script
