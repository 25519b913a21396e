"""Nguyen and Nguyen's (2016) library of 100 ready bodies, 20 for each size from XS to XL."""

from collections.abc import Mapping
from dataclasses import dataclass

from anthropometry.body.model import load_body_model
from anthropometry.body.population import load_population
from anthropometry.core.mesh import Mesh
from anthropometry.models import cache_per_model_directory, get_model_path, load_model

LIBRARY_FILE = "body_library.npz"
LIBRARY_KIND = "body library"
MATCHED_MEASUREMENTS = ("height", "chest", "waist", "hip")


@dataclass(frozen=True)
class LibraryBody:
    person: int  # row index into the population
    sex: str
    size: str
    values_cm: dict[str, float]  # keyed by MATCHED_MEASUREMENTS

    @property
    def mesh(self) -> Mesh:
        population = load_population()
        vertices = population.compute_vertices(
            population.scores[self.person], self.values_cm["height"]
        )
        return Mesh(vertices, load_body_model().faces)


@cache_per_model_directory
def load_library() -> tuple[LibraryBody, ...]:
    file = load_model(get_model_path(LIBRARY_FILE), LIBRARY_KIND)
    return tuple(LibraryBody(**body) for body in file.settings["bodies"])


def find_nearest_body(values_cm: Mapping[str, float], sex: str | None = None) -> LibraryBody:
    """Return the nearest body in cm, over the `MATCHED_MEASUREMENTS` present in `values_cm`."""
    names = [name for name in MATCHED_MEASUREMENTS if name in values_cm]
    return min(
        (body for body in load_library() if sex in (None, body.sex)),
        key=lambda body: sum((body.values_cm[name] - values_cm[name]) ** 2 for name in names),
    )
