import csv
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_wheel_measures_a_directory_in_a_new_environment(tmp_path, demo_directory):
    def run_command(*command):
        process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert process.returncode == 0, process.stderr
        return process.stdout

    source = tmp_path / "source"
    ignore = shutil.ignore_patterns(".*", "__pycache__")
    shutil.copytree(ROOT / "anthropometry", source / "anthropometry", ignore=ignore)
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    run_command(sys.executable, "-m", "build", "--wheel", "-o", "dist", source)
    shutil.rmtree(source)

    venv.create(tmp_path / "env", with_pip=True)
    bin_directory = tmp_path / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    wheel = next((tmp_path / "dist").glob("*.whl"))
    constraint_options = "-c", ROOT / "constraints.txt"
    binary_options = (
        "--only-binary",
        ":all:",
        "--no-binary",
        "PyMaxflow",
    )  # the one that the README names
    run_command(
        bin_directory / "pip",
        "install",
        *binary_options,
        "--no-compile",
        *constraint_options,
        wheel,
    )

    shutil.copytree(demo_directory, tmp_path / "photos", ignore=ignore)
    table = run_command(
        bin_directory / "anthropometry", "measure", "photos", "--report", "report", "--jobs", "2"
    )
    rows = list(csv.DictReader(table.splitlines()))
    assert len(rows) == 6
    assert all(60 < float(row["chest_cm"]) < 160 for row in rows)
    assert (tmp_path / "report" / "index.html").exists()
