"""Regression refinement of the landmarks that ICP transfers from a template.

ICP is rigid, so it cannot deform a part, and it treats hair as head and shoes as feet. A
regression on the profile, fitted on rendered people, predicts the remaining offsets.
"""

from anthropometry.core.anatomy import LANDMARKS
from anthropometry.core.arrays import Points
from anthropometry.core.view import Profile
from anthropometry.learning.kernel_ridge import KernelRidge
from anthropometry.models import cache_per_model_directory, get_model_path, load_model

REFINEMENT_FILE = "landmarks.npz"


def refine_landmarks(profile: Profile, is_front: bool) -> Points:
    shifts = load_refinement(is_front).predict(profile.to_vector())
    return profile.landmarks + shifts.reshape(len(LANDMARKS), 2)


@cache_per_model_directory
def load_refinement(is_front: bool) -> KernelRidge:
    arrays = load_model(get_model_path(REFINEMENT_FILE), "landmarks").arrays
    return KernelRidge.from_arrays(arrays, "front" if is_front else "side")
