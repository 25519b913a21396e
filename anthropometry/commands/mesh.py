from collections.abc import Callable
from pathlib import Path

import click

from anthropometry.commands import _options as options
from anthropometry.core.errors import InputError
from anthropometry.core.measurements import BASIC_MEASUREMENTS, DEFINITIONS
lazy from anthropometry.body import build_body
lazy from anthropometry.body.files import write_mesh
lazy from anthropometry.body.library import MATCHED_MEASUREMENTS, find_nearest_body
lazy from anthropometry.body.requests import describe_result, validate_request
lazy from anthropometry.io.outputs import check_output, write_output
lazy from anthropometry.io.tables import quantities


def _add_measurement_options(function: Callable[..., None]) -> Callable[..., None]:
    for name in reversed(BASIC_MEASUREMENTS):
        flag = "--" + name.replace("_", "-")
        function = click.option(flag, metavar="LENGTH", help=DEFINITIONS[name].text)(function)
    return function


@click.command("mesh")
@click.option("-o", "--output", type=options.OUTPUT_FILE, required=True, help=".obj .glb .ply .stl")
@click.option("--height", metavar="HEIGHT", required=True, help="As 172, 1.72m or 5'7\".")
@click.option("--weight", metavar="WEIGHT", help="As 70kg or 154lb.")
@options.sex
@click.option("--nearest", is_flag=True, help="Take the closest of the library's 100 bodies.")
@_add_measurement_options
def command(
    output: Path,
    height: str,
    weight: str | None,
    sex: str | None,
    nearest: bool,
    **measurement_texts: str,
) -> None:
    """Build a 3D body from a height and any measurements; the population fills in the rest.

    A LENGTH is in cm unless it names its unit, as in 38in. The mesh is in metres, with y up.
    """
    check_output(output)
    height_cm = quantities.parse_height_cm(height)
    weight_unit = quantities.infer_weight_unit(height)
    weight_kg = quantities.parse_weight_kg(weight, weight_unit) if weight else None
    requested_cm = {
        name: quantities.parse_length_cm(text, "cm")
        for name, text in measurement_texts.items()
        if text
    }
    validate_request(requested_cm, sex)
    if nearest:
        if weight or set(requested_cm) - set(MATCHED_MEASUREMENTS):
            raise InputError("--nearest matches only --height, --chest, --waist and --hip.")
        match = find_nearest_body(requested_cm | {"height": height_cm}, sex)
        click.echo(f"Nearest: {match.sex}, size {match.size}.", err=True)
        mesh = match.mesh
    else:
        mesh = build_body(requested_cm, height_cm, sex, weight_kg)
    with write_output(output) as temporary_path:
        write_mesh(mesh, temporary_path)
    click.echo("\n".join(describe_result(mesh, requested_cm | {"height": height_cm})), err=True)
