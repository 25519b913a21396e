"""Mesh file I/O. Output is in metres with y up, as glTF requires and most 3D programs expect."""

from io import BytesIO
from pathlib import Path

import numpy as np
import trimesh

from anthropometry.body.cloud import Scan
from anthropometry.body.gltf import encode_skinned_glb
from anthropometry.core.errors import InputError
from anthropometry.core.mesh import Mesh
from anthropometry.geometry.raster import compute_vertex_normals

WRITABLE_SUFFIXES = (".obj", ".glb", ".ply", ".stl")
READABLE_SUFFIXES = (*WRITABLE_SUFFIXES, ".off", ".xyz")
MAX_SCAN_FILE_MB = 500


def encode_mesh(mesh: Mesh, suffix: str) -> bytes:
    if suffix.lower() not in WRITABLE_SUFFIXES:
        raise InputError(f"A mesh's file name must end in one of {', '.join(WRITABLE_SUFFIXES)}.")
    vertices_m = mesh.vertices_cm.astype(float) / 100
    normals = compute_vertex_normals(
        vertices_m, mesh.faces
    )  # without them, viewers use flat shading
    if suffix.lower() == ".glb":
        return encode_skinned_glb(vertices_m, normals)
    surface = trimesh.Trimesh(vertices_m, mesh.faces, vertex_normals=normals, process=False)
    buffer = BytesIO()
    surface.export(buffer, suffix[1:].lower())
    return buffer.getvalue()


def write_mesh(mesh: Mesh, path: Path) -> None:
    path.write_bytes(encode_mesh(mesh, path.suffix))


def read_scan(path: Path) -> Scan:
    """Read all surfaces in `path`, or its points if it has none, in the file's unit and axes."""
    if path.suffix.lower() not in READABLE_SUFFIXES:
        raise InputError(f"Cannot read {path}: save it as one of {', '.join(READABLE_SUFFIXES)}.")
    if path.stat().st_size > MAX_SCAN_FILE_MB * 1e6:
        raise InputError(f"{path} is over {MAX_SCAN_FILE_MB} MB. Save it with fewer triangles.")
    try:
        scene = trimesh.load_scene(path, skip_materials=True)
        clouds = [part.vertices for part in scene.dump() if isinstance(part, trimesh.PointCloud)]
        mesh = scene.to_mesh()
    except Exception as error:  # trimesh's readers raise unrelated exception types
        raise InputError(f"{path} is damaged, or is not a mesh.") from error
    return mesh if len(mesh.faces) else trimesh.PointCloud(np.vstack([mesh.vertices, *clouds]))
