"""Fits the part-based shape model and selects the library, from the fitted population."""

from dataclasses import asdict

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from anthropometry.body.library import LIBRARY_FILE, LIBRARY_KIND, MATCHED_MEASUREMENTS, LibraryBody
from anthropometry.body.model import load_body_model
from anthropometry.body.part_tailor import measure_parts
from anthropometry.body.parts import pieces, solve_procrustes
from anthropometry.body.population import load_population
from anthropometry.body.shape_model import SHAPES_FILE, SHAPES_KIND, PartShape, get_part_inputs
from anthropometry.body.tailor import measure_body
from anthropometry.core.arrays import Array
from anthropometry.core.measurements import BASIC_MEASUREMENTS
from anthropometry.core.mesh import Mesh
from anthropometry.geometry.sections import compute_volume
from anthropometry.models import save_model
from anthropometry.sizing.five_sizes import FIVE_SIZES, five_size_index
from anthropometry.training.job import Job

PART_COMPONENT_COUNT = 16  # four explain most variance; the rest separate waist from abdomen
_LIBRARY_PER_SIZE_AND_SEX = 10


def train_shapes(job: Job) -> None:
    """Write the shape models of each sex and of both, and the library."""
    output_directory, seed = job.output_directory, job.seed
    bodies, table = _measure_population()
    female = load_population().female[table.index]
    groups = {"female": female, "male": ~female, "both": np.ones_like(female)}
    for label, group in groups.items():
        logs = np.log(table[group].to_numpy())
        arrays = {"log_mean": logs.mean(axis=0), "log_covariance": np.cov(logs.T)}
        for name, mesh_part in pieces().items():
            inputs = table.loc[group, get_part_inputs(name)].to_numpy()
            part = fit_part(bodies[np.ix_(group, mesh_part.vertices)], inputs, seed)
            arrays |= {f"{name}.{key}": array for key, array in vars(part).items()}
        save_model(
            output_directory / SHAPES_FILE.format(label),
            SHAPES_KIND,
            arrays,
            {"names": list(table)},
        )
    library = [
        body
        for sex in ("female", "male")
        for body in _select_library_bodies(table[groups[sex]], sex, seed)
    ]
    save_model(
        output_directory / LIBRARY_FILE, LIBRARY_KIND, {}, {"bodies": list(map(asdict, library))}
    )


def fit_part(shapes: Array, measurements_cm: Array, seed: int) -> PartShape:
    """Fit one part's PCA in its own frame, and F = M⁺B (Yan and Kämäräinen 2021, equation 6)."""
    reference = shapes.mean(axis=0)
    motions = (solve_procrustes(shape, reference) for shape in shapes)
    aligned = np.array(
        [
            vertices @ rotation + translation
            for vertices, (rotation, translation) in zip(shapes, motions, strict=True)
        ]
    )
    pca = PCA(PART_COMPONENT_COUNT, svd_solver="randomized", iterated_power=3, random_state=seed)
    betas = pca.fit_transform(aligned.reshape(len(shapes), -1))
    # Quantised to integers, which compress well; `linear_map` absorbs the step.
    quantisation_step = np.abs(pca.components_).max() / 1000
    components = (
        np.round(pca.components_ / quantisation_step)
        .astype(np.int16)
        .reshape(PART_COMPONENT_COUNT, -1, 3)
    )
    linear_map = (
        np.linalg.pinv(np.c_[measurements_cm, np.ones(len(shapes))]) @ betas * quantisation_step
    )
    return PartShape(
        pca.mean_.reshape(-1, 3), components, linear_map, pca.explained_variance_ratio_
    )


def _measure_population() -> tuple[Array, pd.DataFrame]:
    """Return the vertices and measurements of every body that is not held out."""
    population, faces = load_population(), load_body_model().faces
    bodies, rows = [], {}
    for i in np.flatnonzero(~population.held_out):
        vertices = population.compute_vertices(population.scores[i], population.height_cm[i])
        weight_kg = population.density_kg_per_litre[i] * compute_volume(vertices, faces) / 1000
        tailoring = measure_body(Mesh(vertices, faces))
        measurements = {name: tailoring.measure_value(name) for name in BASIC_MEASUREMENTS}
        rows[i] = {"height": population.height_cm[i], "weight": weight_kg, **measurements}
        rows[i] |= measure_parts(vertices)
        bodies.append(vertices)
    return np.array(bodies), pd.DataFrame.from_dict(rows, orient="index")


def _select_library_bodies(table: pd.DataFrame, sex: str, seed: int) -> list[LibraryBody]:
    """Select, for each size, the people nearest its k-means centres."""
    values = table[list(MATCHED_MEASUREMENTS)].round(1)
    selected = []
    for size, members in values.groupby(five_size_index(sex, values)):
        distances = KMeans(_LIBRARY_PER_SIZE_AND_SEX, random_state=seed).fit_transform(members)
        for person_index, row in members.iloc[distances.argmin(axis=0)].iterrows():
            selected.append(LibraryBody(int(person_index), sex, FIVE_SIZES[size], row.to_dict()))
    return selected
