from pathlib import Path

import click

from anthropometry.commands import _options as options
lazy from anthropometry.body.files import read_scan
lazy from anthropometry.body.scan import measure_scan
lazy from anthropometry.io.tables.quantities import parse_height_cm
lazy from anthropometry.io.tables.results import build_result_row
lazy from anthropometry.io.tables.writing import check_table_output
lazy from anthropometry.report.terminal import print_or_write_row


@click.command("tailor")
@click.argument("mesh", type=options.FILE)
@click.option("--height", metavar="HEIGHT", help="Scale the mesh to this, as 172 or 5'7\".")
@options.table_output
@options.units
@options.sex
def command(
    mesh: Path, height: str | None, output: Path | None, units: str, sex: str | None
) -> None:
    """Measure a 3D scan or model of a standing person, as one row of results.

    MESH may be triangles or bare points, lie along y or z either way up, face any way, and be in
    m, dm, cm, mm or inches. At any other scale, give --height.
    """
    check_table_output(output, [mesh])
    height_cm = parse_height_cm(height) if height else None
    result = measure_scan(read_scan(mesh), height_cm)
    print_or_write_row(
        build_result_row(mesh.stem, result, {"sex": sex}, front=mesh.name), output, units, {}
    )
    if result.message:
        click.echo(f"{mesh.name} ({result.status}): {result.message}", err=True)
    raise SystemExit(1 if result.status == "failed" else 0)
