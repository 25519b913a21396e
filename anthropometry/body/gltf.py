"""A body as binary glTF 2.0 with its skeleton and skin weights, so that it can be posed."""

import json
import struct
from typing import Any

import numpy as np

from anthropometry.body.model import load_body_model
from anthropometry.body.skeleton import JOINT_PARENTS, JOINTS
from anthropometry.core.arrays import Array, Points

# glTF's codes for component types, accessor types and buffer view targets.
_COMPONENT_TYPES = {"uint8": 5121, "uint16": 5123, "float32": 5126}
_ACCESSOR_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_ARRAY_BUFFER, _ELEMENT_ARRAY_BUFFER = 34962, 34963
_MAX_INFLUENCES = 4  # joints per vertex that every viewer supports


def encode_skinned_glb(vertices_m: Points, normals: Points) -> bytes:
    """Encode a rest-pose body with the template's topology as a skinned GLB file."""
    model, buffer = load_body_model(), _Buffer()
    joints_m = model.joint_weights @ vertices_m
    joint_indices, weights = _select_top_influences(model.skin_weights)
    attributes = {
        "POSITION": vertices_m.astype(np.float32),
        "NORMAL": normals.astype(np.float32),
        "JOINTS_0": joint_indices,
        "WEIGHTS_0": weights,
    }
    primitive = {
        "attributes": {
            name: buffer.add_accessor(rows, _ARRAY_BUFFER) for name, rows in attributes.items()
        },
        "indices": buffer.add_accessor(
            model.faces.reshape(-1, 1).astype(np.uint16), _ELEMENT_ARRAY_BUFFER
        ),
    }
    # The rest pose has no rotations, so each inverse bind matrix is a translation to the origin.
    inverse_binds = np.tile(np.eye(4, dtype=np.float32), (len(JOINTS), 1, 1))
    inverse_binds[:, 3, :3] = -joints_m  # column-major
    skin = {
        "joints": list(range(len(JOINTS))),
        "inverseBindMatrices": buffer.add_accessor(inverse_binds.reshape(-1, 16)),
    }
    document = {
        "asset": {"version": "2.0", "generator": "anthropometry"},
        "scene": 0,
        "scenes": [{"nodes": [JOINTS.index("pelvis"), len(JOINTS)]}],
        "nodes": [*_build_joint_nodes(joints_m), {"name": "body", "mesh": 0, "skin": 0}],
        "meshes": [{"name": "body", "primitives": [primitive]}],
        "skins": [skin],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": len(buffer.content)}],
    }
    chunks = _encode_chunk(b"JSON", json.dumps(document).encode(), b" ")
    chunks += _encode_chunk(b"BIN\0", bytes(buffer.content), b"\0")
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def _select_top_influences(skin_weights: Array) -> tuple[Array, Array]:
    """Return each vertex's four highest-weighted joint indices, and weights that sum to 1."""
    joint_indices = np.argsort(-skin_weights, axis=1)[:, :_MAX_INFLUENCES]
    weights = np.take_along_axis(skin_weights, joint_indices, axis=1).astype(np.float32)
    joint_indices[weights == 0] = 0  # required by the glTF specification
    return joint_indices.astype(np.uint8), weights / weights.sum(axis=1, keepdims=True)


def _build_joint_nodes(joints_m: Points) -> list[dict[str, Any]]:
    positions = dict(zip(JOINTS, joints_m, strict=True)) | {"": np.zeros(3)}
    nodes = [
        {"name": joint, "translation": (positions[joint] - positions[parent]).tolist()}
        for joint, parent in JOINT_PARENTS.items()
    ]
    for child, parent in enumerate(JOINT_PARENTS.values()):
        if parent:
            nodes[JOINTS.index(parent)].setdefault("children", []).append(child)
    return nodes


class _Buffer:
    """A glTF binary buffer with its buffer views and accessors."""

    def __init__(self) -> None:
        self.content = bytearray()
        self.views: list[dict[str, int]] = []
        self.accessors: list[dict[str, Any]] = []

    def add_accessor(self, rows: Array, target: int | None = None) -> int:
        """Append the 2-D array `rows` and return the index of its accessor."""
        view = {"buffer": 0, "byteOffset": len(self.content), "byteLength": rows.nbytes}
        self.content += _pad_to_alignment(rows.tobytes(), b"\0")
        self.accessors.append(
            {
                "bufferView": len(self.views),
                "componentType": _COMPONENT_TYPES[rows.dtype.name],
                "type": _ACCESSOR_TYPES[rows.shape[1]],
                "count": len(rows),
                "min": rows.min(axis=0).tolist(),
                "max": rows.max(axis=0).tolist(),
            }
        )
        self.views.append(view | ({"target": target} if target else {}))
        return len(self.views) - 1


def _encode_chunk(chunk_type: bytes, content: bytes, pad_byte: bytes) -> bytes:
    padded = _pad_to_alignment(content, pad_byte)
    return struct.pack("<I4s", len(padded), chunk_type) + padded


def _pad_to_alignment(content: bytes, pad_byte: bytes) -> bytes:
    """Pad `content` to a multiple of four bytes, the alignment that glTF requires."""
    return content + pad_byte * (-len(content) % 4)
