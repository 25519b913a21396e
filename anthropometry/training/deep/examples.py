"""Pairs of crops with their true measurements."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import get_args

import numpy as np

from anthropometry import synth
from anthropometry.body.part_tailor import measure_parts
from anthropometry.core.arrays import Array
from anthropometry.core.capture import STATED_WEIGHT_ERROR, Person
from anthropometry.core.measurements import MEASUREMENTS
from anthropometry.core.silhouette import Silhouette
from anthropometry.estimators.deep import Frame, encode_person
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.training.job import Job
from anthropometry.training.rendered import render_degraded_views
from anthropometry.training.samples import (
    TrainingSample,
    compute_rarity_weight,
    render_samples,
    sample_person_scene,
)

_SEED_OFFSET = 8_000  # added to the seed, so that other models train on other rendered people
_GUIDE_SAMPLING_WEIGHT, _BARE_WAIST_SAMPLING_WEIGHT = 2.5, 8
_PART_MEASUREMENT_STRIDE = 8  # the parts are slow to measure, and have a low loss weight


@dataclass(frozen=True, eq=False)
class CropExample:
    crops: Array  # the output of `Frame.crop_views`
    person: Person
    truth_cm: Mapping[str, float | None]
    person_id: str  # equal for the photos of one person
    sampling_weight: float = 1.0  # relative probability of being sampled into a batch


@dataclass(frozen=True, eq=False)
class CropDataset:
    """Stacked `CropExample` values, with one row per example."""

    crops: Array
    codes: Array
    log_ratios: Array  # log(output / height); NaN where the output was not measured
    person_ids: Array
    sampling_weights: Array

    def __getitem__(self, rows: Array | slice) -> CropDataset:
        return CropDataset(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def from_examples(cls, examples: Sequence[CropExample], outputs: Sequence[str]) -> CropDataset:
        truth_cm = np.array(
            [[example.truth_cm.get(name) for name in outputs] for example in examples], float
        )
        heights_cm = np.array([[example.person.height_cm] for example in examples])
        return cls(
            np.stack([example.crops for example in examples]),
            np.stack([encode_person(example.person) for example in examples]),
            np.log(np.where(truth_cm > 0, truth_cm, np.nan) / heights_cm).astype(np.float32),
            np.array([example.person_id for example in examples]),
            np.array([example.sampling_weight for example in examples], np.float32),
        )


def build_shared_examples(job: Job) -> list[CropExample]:
    """Build examples from the default method's samples. The first example has every output."""
    samples, rng = render_samples(job), np.random.default_rng(job.seed)
    measured_indices = list(samples)[::_PART_MEASUREMENT_STRIDE]
    parts = dict(
        zip(
            measured_indices,
            job.map(partial(_measure_person_parts, job.seed), measured_indices, "Parts", {}),
            strict=True,
        )
    )
    examples = []
    for index, (sample, truth) in samples.items():
        stated_kg = truth["weight"] * rng.normal(1, STATED_WEIGHT_ERROR)
        person = Person(truth["height"], stated_kg, "male" if truth["male"] else "female")
        truth_cm = {name: truth[name] for name in MEASUREMENTS} | parts.get(index, {})
        sampling_weight = compute_rarity_weight(truth) * _get_sampling_weight(sample)
        examples.append(CropExample(sample.crops, person, truth_cm, str(index), sampling_weight))
    return examples


def _get_sampling_weight(sample: TrainingSample) -> float:
    """Upweight guide samples: trained mostly on clothed ones, a network underestimates girths."""
    if not sample.follows_guide:
        return 1
    return _BARE_WAIST_SAMPLING_WEIGHT if sample.has_bare_waist else _GUIDE_SAMPLING_WEIGHT


def _measure_person_parts(seed: int, index: int) -> dict[str, float]:
    return measure_parts(sample_person_scene(seed, index).body.vertices_cm)


def render_examples(frame: Frame, count: int, seed: int, jobs: int | None) -> list[CropExample]:
    return map_in_parallel(partial(render_example, frame, seed), range(count), jobs, "Rendering")


def render_example(frame: Frame, seed: int, index: int) -> CropExample:
    rng = np.random.default_rng([seed, index])
    scene = sample_person_scene(_SEED_OFFSET + seed, index)
    if frame.kind == "rgb":
        background = get_args(synth.Background)[index % 4]
        photos = synth.render_photos(scene, 2 * frame.height_px, background)
        views = [(photo, Silhouette(synth.degrade(photo.coverage, rng))) for photo in photos]
    else:
        views = render_degraded_views(scene, rng)
    crops = [
        frame.crop(silhouette.coverage, truth.image, truth.facing, scene.body.height_cm)
        for truth, silhouette in views
    ]
    stated_kg = scene.body.weight_kg * rng.normal(1, STATED_WEIGHT_ERROR)
    truth_cm = synth.true_measurements(scene) | measure_parts(scene.body.vertices_cm)
    return CropExample(
        np.stack(crops), replace(scene.person, weight_kg=stated_kg), truth_cm, str(index)
    )
