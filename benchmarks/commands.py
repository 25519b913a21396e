"""Time every command and Python call, on a typical input and on one ten times as large.

Each is timed by the CPU time of all its processes. `benchmarks.api` times `serve`; `train` is not
timed.
"""

import logging
import os
import shutil
import tempfile
from collections.abc import Callable
from itertools import starmap, zip_longest
from pathlib import Path

import anthropometry
from anthropometry.datasets import make_people
from anthropometry.features import SilhouetteFeatures
from anthropometry.history import compare_visits
from anthropometry.io.tables.results import read_rows
from anthropometry.io.tables.writing import write_rows
from anthropometry.pipeline import Options
from anthropometry.sizing import load_sizers
from anthropometry.web.collection import Collection
from anthropometry.web.service import MeasurementService
from benchmarks.batch import run_command
from benchmarks.tables import print_table, publish_table

SUBJECT_COUNT, ROW_COUNT = 6, 300  # subjects with photos, and rows of a table
VISIT_FILENAMES = ("2026-01-10.csv", "2026-03-10.csv")

type Times = dict[str, float]  # CPU seconds, by label


def time_call(call: Callable[[], object]) -> float:
    """Return the user and system time of `call`, with that of the workers that it ends."""
    start = sum(os.times()[:4])
    call()
    return sum(os.times()[:4]) - start


def time_command(*arguments: object) -> float:
    return run_command(*arguments).cpu_s


def time_erasure(directory: Path, identifier: str) -> float:
    """Time `erase` on a copy of `directory`, which later calls still need whole."""
    copy = shutil.copytree(directory, directory.with_name(f"{directory.name}, erased"))
    return time_command("erase", copy, identifier, "--yes")


def time_photo_commands(work_directory: Path, count: int) -> Times:
    directory, results = work_directory / "people", work_directory / "results.csv"
    tape, roster = directory / "tape.csv", directory / "roster.csv"
    return {
        "`synth`": time_command("synth", directory, "-n", count, "--guide", "--pixels", 960),
        "`segment`": time_command("segment", directory, "-o", work_directory / "masks"),
        "`measure`": time_command("measure", directory, "-o", results),
        "`measure` again": time_command("measure", directory, "-o", results),
        "`measure --report`": time_command(
            "measure", directory, "-o", results, "--report", work_directory / "r"
        ),
        "`pair`": time_command(
            "pair", directory, "--roster", roster, "-o", work_directory / "paired.csv"
        ),
        "`calibrate`": time_command(
            "calibrate", directory, "--truth", tape, "-o", work_directory / "model.npz"
        ),
        "`erase`": time_erasure(directory, "p001"),
    }


def time_photo_calls(work_directory: Path, count: int) -> Times:
    """Time the Python calls, in a `work_directory` that `time_photo_commands` has filled."""
    directory, datasets = work_directory / "people", []
    shutil.rmtree(directory / ".anthropometry")
    return {
        "`measure_folder()`": time_call(lambda: anthropometry.measure_folder(directory)),
        "`calibrate()`": time_call(
            lambda: anthropometry.calibrate(
                directory, directory / "tape.csv", work_directory / "own.npz"
            )
        ),
        "`make_people()`": time_call(lambda: datasets.append(make_people(count))),
        "`SilhouetteFeatures`": time_call(
            lambda: SilhouetteFeatures().fit_transform(datasets[0].data)
        ),
    }


def replicate_rows(table: Path, count: int, output_path: Path) -> Path:
    rows = read_rows(table)
    write_rows(
        [rows[index % len(rows)] | {"id": f"n{index}"} for index in range(count)], output_path
    )
    return output_path


def time_table_commands(source: Path, work_directory: Path, count: int) -> Times:
    results, other = (
        replicate_rows(source / "results.csv", count, work_directory / n)
        for n in ("a.csv", "b.csv")
    )
    tape = replicate_rows(source / "people/tape.csv", count, work_directory / "tape.csv")
    rows = read_rows(results)
    roster, kept = work_directory / "roster.csv", work_directory / "kept.csv"
    write_rows(
        [{key: row[key] for key in ("id", "height_cm", "weight_kg")} for row in rows], roster
    )
    write_rows([{"id": row["id"], "kept_size": row["size"]} for row in rows], kept)
    visits = [work_directory / filename for filename in VISIT_FILENAMES]
    for path in visits:
        write_rows([row | {"date": path.stem} for row in rows], path)
    return {
        "`measure --roster`": time_command("measure", "--roster", roster),
        "`exchanges`": time_command(
            "exchanges", results, "--kept", kept, "-o", work_directory / "charts"
        ),
        "`history`": time_command("history", *visits),
        "`evaluate`": time_command("evaluate", results, "--truth", tape),
        "`evaluate --report`": time_command(
            "evaluate", results, "--truth", tape, "--report", work_directory / "e"
        ),
        "`evaluate`, two tables": time_command("evaluate", results, other, "--truth", tape),
        "`size --order`": time_command("size", results, "--order", work_directory / "order.xlsx"),
        "`export`": time_command(
            "export", results, "--format", "valentina", "-o", work_directory / "patterns"
        ),
        "`erase`": time_erasure(work_directory, "n0"),
    }


def time_table_calls(source: Path, work_directory: Path, count: int) -> Times:
    """Time the Python calls, in a `work_directory` that `time_table_commands` has filled."""
    results, tape = work_directory / "a.csv", work_directory / "tape.csv"
    visits = [work_directory / filename for filename in VISIT_FILENAMES]
    return {
        "`evaluate()`": time_call(lambda: anthropometry.evaluate(results, tape)),
        "`compare_visits()`": time_call(lambda: compare_visits(*visits)),
        "The page: measure and save one more": time_page_submission(source, work_directory, count),
    }


def time_page_submission(source: Path, work_directory: Path, count: int) -> float:
    site = MeasurementService(Options(), load_sizers(), Collection(work_directory / "saved"))
    person, roster = read_rows(source / "people/roster.csv")[0], work_directory / "saved/roster.csv"
    fields = {"height": str(person["height_cm"]), "name": "Newcomer"}
    photos = {role: (source / f"people/p001_{role}.jpg").read_bytes() for role in ("front", "side")}
    site.build_response("", site.measure_submission("", fields | {"name": "First"}, photos))
    heading, first = roster.read_text().splitlines()
    others = (first.replace("First", f"n{index}") for index in range(count))
    roster.write_text("\n".join([heading, *others, ""]))
    return time_call(lambda: site.build_response("", site.measure_submission("", fields, photos)))


def format_scaling(base_times: Times, tenfold_times: Times) -> dict[str, str]:
    return {label: f"{base_times[label]:.1f}/{tenfold_times[label]:.1f}" for label in base_times}


def build_rows(photo_cells: dict[str, str], table_cells: dict[str, str]) -> list[dict[str, str]]:
    """Lay out the times of photos and of tables side by side."""
    columns = (
        *("Photos", f"{SUBJECT_COUNT}/{10 * SUBJECT_COUNT} people"),
        *("Tables", f"{ROW_COUNT}/{10 * ROW_COUNT:,} rows"),
    )
    return [
        dict(zip(columns, (*left, *right), strict=True))
        for left, right in zip_longest(photo_cells.items(), table_cells.items(), fillvalue=("", ""))
    ]


def main() -> None:
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as temporary_directory:
        root = Path(temporary_directory)
        run_command("demo", root / "warm", "-n", 1)  # fills Numba's cache
        photos = [(root / f"{n} people", n) for n in (SUBJECT_COUNT, 10 * SUBJECT_COUNT)]
        tables = [(photos[-1][0], root / f"{n} rows", n) for n in (ROW_COUNT, 10 * ROW_COUNT)]
        photo_cells = format_scaling(*starmap(time_photo_commands, photos))
        table_cells = format_scaling(*starmap(time_table_commands, tables))
        # `demo` is `synth` and then `measure --report`, so its tenfold time would add nothing.
        demo_s = time_command("demo", root / "demo", "-n", SUBJECT_COUNT)
        mesh_s = time_command("mesh", "--height", 172, "--waist", 90, "-o", root / "body.obj")
        photo_cells |= {"`demo`": f"{demo_s:.1f}", "`mesh`, one body": f"{mesh_s:.1f}"}
        table_cells["`tailor`, one body"] = f"{time_command('tailor', root / 'body.obj'):.1f}"
        publish_table("commands.times", build_rows(photo_cells, table_cells))
        photo_cells = format_scaling(*starmap(time_photo_calls, photos))
        table_cells = format_scaling(*starmap(time_table_calls, tables))
        print_table("Python calls", build_rows(photo_cells, table_cells))


if __name__ == "__main__":
    main()
