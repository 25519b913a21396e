import json
import struct

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from anthropometry.body.files import encode_mesh
from anthropometry.body.pose import compute_pose


def test_the_gltf_validator_reports_no_issues(held_out_bodies, node, tmp_path):
    (tmp_path / "body.glb").write_bytes(encode_mesh(held_out_bodies[0].mesh, ".glb"))
    report = node("validate.js", tmp_path / "body.glb")
    assert report["issues"]["messages"] == [] and report["info"]["hasSkins"]


def test_skinning_the_glb_matches_the_posed_vertices(held_out_bodies):
    content = encode_mesh(held_out_bodies[0].mesh, ".glb")
    (length,) = struct.unpack_from("<I", content, 12)
    document, buffer = json.loads(content[20 : 20 + length]), content[28 + length :]

    def read_accessor(index, dtype):
        view = document["bufferViews"][document["accessors"][index]["bufferView"]]
        rows = np.frombuffer(buffer[view["byteOffset"] :][: view["byteLength"]], dtype)
        return rows.reshape(document["accessors"][index]["count"], -1)

    angles = {"shoulder_left": (0, 0, 60), "elbow_left": (-70, 0, 0), "hip_right": (-40, 0, 0)}
    world_matrices = {}

    def compute_world_matrices(index, parent):
        joint, local = document["nodes"][index], np.eye(4)
        rotation = Rotation.from_rotvec(angles.get(joint["name"], (0, 0, 0)), degrees=True)
        local[:3] = np.c_[rotation.as_matrix(), joint["translation"]]
        world_matrices[index] = parent @ local
        for child in joint.get("children", []):
            compute_world_matrices(child, world_matrices[index])

    compute_world_matrices(document["scenes"][0]["nodes"][0], np.eye(4))
    (skin,), attributes = document["skins"], document["meshes"][0]["primitives"][0]["attributes"]
    inverse_binds = (
        read_accessor(skin["inverseBindMatrices"], "<f4").reshape(-1, 4, 4).transpose(0, 2, 1)
    )
    transforms = np.array([world_matrices[joint] for joint in skin["joints"]]) @ inverse_binds
    weights, joints = (
        read_accessor(attributes["WEIGHTS_0"], "<f4"),
        read_accessor(attributes["JOINTS_0"], "u1"),
    )
    rest = np.pad(read_accessor(attributes["POSITION"], "<f4"), ((0, 0), (0, 1)), constant_values=1)
    posed_cm = 100 * np.einsum("nk,nkij,nj->ni", weights, transforms[joints], rest)[:, :3]
    expected_cm = compute_pose(held_out_bodies[0], angles).transform_vertices(
        held_out_bodies[0].vertices_cm
    )
    assert np.abs(posed_cm - expected_cm).max() == pytest.approx(0, abs=0.5)
