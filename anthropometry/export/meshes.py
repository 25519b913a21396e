"""The 3D body of a result."""

from pathlib import Path

from anthropometry.core.mesh import Mesh
from anthropometry.core.result import Result
from anthropometry.export.values import validate_values
from anthropometry.io.outputs import mark_output_outdated, write_output
from anthropometry.io.tables.text import to_safe_filename
from anthropometry.models.digests import compute_digest
from anthropometry.sizing.inputs import SizingInput
lazy from anthropometry.body import build_body
lazy from anthropometry.body.files import write_mesh

MESH_SUFFIXES = (".obj", ".glb")


def build_result_body(result: Result) -> Mesh:
    """Build the mesh of a result's distribution. A rejected tape value does not affect it."""
    sizing_input, person = SizingInput.from_result(result), result.person
    assert person
    values_cm = result.distribution.values_cm | validate_values(sizing_input).values
    return build_body(values_cm, person.height_cm, person.sex, person.weight_kg)


def write_meshes(output_directory: Path, subject: tuple[str, Result]) -> None:
    """Write the mesh of an (id, result) in each format, or mark a failed one's as outdated."""
    subject_id, result = subject
    paths = [output_directory / (to_safe_filename(subject_id) + suffix) for suffix in MESH_SUFFIXES]
    body = None if result.status == "failed" else build_result_body(result)
    fingerprint = compute_digest(
        [round(float(cm), 1) for cm in result.distribution.values_cm.values()]
    )
    for path in paths:
        if body is None:
            mark_output_outdated(path)
            continue
        with write_output(path, fingerprints=[fingerprint]) as temporary_path:
            write_mesh(body, temporary_path)
