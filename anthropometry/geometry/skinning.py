"""Linear blend skinning: each point moves by a weighted mean of nearby joints' transforms."""

from collections.abc import Sequence

import numpy as np

from anthropometry.core.arrays import Array, Points


def compute_joint_transforms(joints: Points, parents: Sequence[int], rotations: Array) -> Array:
    """Compute each joint's rigid transform (j, 3, 4) by forward kinematics.

    Each rotation is about its own joint. Parents precede their children; the root's parent is -1.
    """
    transforms = np.tile(np.eye(4), (len(joints), 1, 1))
    transforms[:, :3, :3] = rotations
    transforms[:, :3, 3] = joints - np.einsum("jab,jb->ja", rotations, joints)
    for joint, parent in enumerate(parents):
        if parent >= 0:
            transforms[joint] = transforms[parent] @ transforms[joint]
    return transforms[:, :3]


def apply_skinning(points: Points, weights: Array, transforms: Array) -> Points:
    """Move `points` (n, 3) by `transforms` (j, 3, 4), with `weights` (n, j) whose rows sum to 1."""
    blended = _blend_transforms(weights, transforms)
    return np.einsum("nab,nb->na", blended[:, :, :3], points) + blended[:, :, 3]


def invert_skinning(points: Points, weights: Array, transforms: Array) -> Points:
    """Return the rest positions that `apply_skinning` maps to `points`."""
    blended = _blend_transforms(weights, transforms)
    return np.linalg.solve(blended[:, :, :3], points[:, :, None] - blended[:, :, 3:])[:, :, 0]


def _blend_transforms(weights: Array, transforms: Array) -> Array:
    return (weights @ transforms.reshape(-1, 12).astype(weights.dtype)).reshape(-1, 3, 4)
