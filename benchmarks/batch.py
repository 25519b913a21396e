"""How a batch scales with people and with cores.

`python -m benchmarks.batch [SCALE]`, where a SCALE below 1 shrinks every run.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from anthropometry.io.tables.results import read_rows
from anthropometry.io.tables.writing import write_rows
from benchmarks.tables import print_table

DISTINCT_SUBJECT_COUNT = 20


@dataclass(frozen=True)
class ResourceUsage:
    wall_s: float
    cpu_s: float
    peak_mb: float  # of the largest process


def replicate_subjects(source: Path, directory: Path, count: int) -> Path:
    """Fill `directory` with `count` subjects by cycling through `source`, with unique files."""
    people = read_rows(source / "roster.csv")
    directory.mkdir()
    roster = []
    for index in range(count):
        person = people[index % len(people)]
        roster.append(person | {"id": f"n{index}"})
        for photo in source.glob(f"{person['id']}_*"):
            copy = directory / photo.name.replace(person["id"], f"n{index}")
            copy.write_bytes(photo.read_bytes() + b"%d" % index)
    write_rows(roster, directory / "roster.csv")
    return directory


def run_measure(directory: Path, *options: object, resume: bool = False) -> ResourceUsage:
    if not resume:
        shutil.rmtree(directory / ".anthropometry" / "people", ignore_errors=True)
    return run_command("measure", directory, "-o", directory / "results.csv", *options)


def run_command(*arguments: object) -> ResourceUsage:
    """Run a command from a cold start. Keep this process small: a child inherits its peak RSS."""
    command = ["-m", "anthropometry", *arguments]
    start = time.perf_counter()
    redirections = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, *map(str, command)], **redirections)
    _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - start
    if (exit_code := os.waitstatus_to_exitcode(status)) not in (0, 1):
        raise RuntimeError(f"Command {arguments} exited with code {exit_code}; expected 0 or 1.")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return ResourceUsage(
        wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * bytes_per_unit / 1e6
    )


def run_command_isolated(*arguments: object) -> ResourceUsage:
    """Call `run_command` in a small intermediate process, for callers with a large RSS."""
    program = (
        "import sys, benchmarks.batch as b; print(*vars(b.run_command(*sys.argv[1:])).values())"
    )
    output = subprocess.check_output([sys.executable, "-c", program, *map(str, arguments)])
    return ResourceUsage(*map(float, output.split()))


def run_cases(work_directory: Path, scale: float) -> Iterator[tuple[str, ResourceUsage]]:
    source, count = work_directory / "silhouettes", round(300 * scale)
    directory = replicate_subjects(source, work_directory / "few", count)
    yield f"{count} silhouette pairs", run_measure(directory)
    yield "... with `--report`", run_measure(directory, "--report", work_directory / "report")
    directory = replicate_subjects(source, work_directory / "many", 10 * count)
    yield f"{10 * count:,} silhouette pairs", run_measure(directory)
    yield "... again, unchanged", run_measure(directory, resume=True)
    yield "... with `--check`", run_measure(directory, "--check", resume=True)
    count = round(200 * scale)
    directory = replicate_subjects(work_directory / "photos", work_directory / "cores", count)
    yield f"{count} photo pairs, one core", run_measure(directory, "--jobs", 1)
    yield "... two cores", run_measure(directory, "--jobs", 2)


def main(scale: float = 1) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        work_directory = Path(temporary_directory)
        for kind in ("silhouettes", "photos"):
            arguments = ["--guide", "--pixels", 960] + ["--silhouettes"] * (kind == "silhouettes")
            run_command("synth", work_directory / kind, "-n", DISTINCT_SUBJECT_COUNT, *arguments)
            run_measure(
                replicate_subjects(work_directory / kind, work_directory / f"warm {kind}", 1)
            )  # fills Numba's cache
        usages = dict(run_cases(work_directory, scale))
    print_table("Wall time", [{"Run": case, "s": f"{u.wall_s:.1f}"} for case, u in usages.items()])
    rows = [
        {"Run": case, "CPU, s": f"{usage.cpu_s:.1f}", "Largest process, MB": round(usage.peak_mb)}
        for case, usage in usages.items()
    ]
    print_table("CPU time and memory", rows)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
