import errno
import os
import re
import sys

import pytest
from click.testing import CliRunner

from anthropometry.commands import main
from anthropometry.io import read_rows, write_rows
from anthropometry.io.outputs import write_output


def run_command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def list_backups(directory):
    return sorted(path.name for path in directory.rglob("*.backup-*"))


def test_a_second_visit_keeps_the_first_ones_results_and_pattern_file(tmp_path):
    def measure_and_export(weight_kg, *options):
        results = tmp_path / "results.csv"
        run_command("measure", "--height", 170, "--weight", weight_kg, "-o", results, *options)
        run_command("export", results, "--format", "valentina", "-o", tmp_path)

    measure_and_export(70)
    measure_and_export(70, "--units", "in")
    assert list_backups(tmp_path) == []
    first_visit = {path.suffix: path.read_bytes() for path in tmp_path.glob("[pr]*")}
    measure_and_export(75)
    assert {path.suffix: path.read_bytes() for path in tmp_path.glob("*.backup-1.*")} == first_visit
    assert read_rows(tmp_path / "results.csv")[0]["weight_kg"] == 75


def test_a_clients_sheet_keeps_a_batchs_report_and_a_second_visit_the_sheet(
    silhouette_directory, tmp_path
):
    roster, output = silhouette_directory / "roster.csv", tmp_path / "out"
    extra_cells = {"Team": "Nights", "Current size": "secret", "Cup": "secret", "BMI": "secret"}
    write_rows([row | extra_cells | {"height_cm": 140} for row in read_rows(roster)[:2]], roster)
    kept = [argument for heading in extra_cells for argument in ("--keep", heading)]
    outputs = ("--report", output, "-o", output / "results.csv")
    run_command("measure", silhouette_directory, *kept, *outputs, "--order", output / "order.xlsx")
    retake_list, report = ((output / f"{name}.html").read_text() for name in ("retakes", "index"))
    assert "Nights" in retake_list and "secret" not in retake_list and "secret" in report
    files = [path for path in output.rglob("*") if path.is_file() and path.stat().st_size]
    assert sys.platform == "win32" or {path.stat().st_mode & 0o777 for path in files} == {0o600}

    for name in ("p003", "p004"):
        run_command(
            "measure", silhouette_directory / f"{name}_front.png", "--height", 170, *outputs
        )
    assert (output / "index.backup-1.html").read_text() == report
    assert "p003" in (output / "index.backup-2.html").read_text()
    assert len(read_rows(output / "results.backup-1.csv")) == 2
    images = re.findall(r"report-pictures/[^\"]+", report)
    assert images and all((output / image).is_file() for image in images)


def test_an_output_of_an_earlier_release_is_backed_up_once(tmp_path):
    write_rows([{"id": "a", "chest_cm": 90}], path := tmp_path / "results.csv")
    for receipt in tmp_path.rglob("*.written"):
        receipt.write_bytes(b"")
    for _ in range(2):
        write_rows([{"id": "a", "chest_cm": 95}], path)
    assert list_backups(tmp_path) == ["results.backup-1.csv"]


def test_a_failed_write_names_its_file(tmp_path):
    with pytest.raises(OSError, match="No space") as raised, write_output(tmp_path / "a.csv"):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert raised.value.filename == str(tmp_path / "a.csv")
