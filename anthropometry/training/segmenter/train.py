"""The entry point that trains the segmenter's detector, cascade and edge trees."""

import numpy as np
from numpy.random import Generator

from anthropometry.io.photos import read_photo
from anthropometry.parallel.progress import track_progress
from anthropometry.segmentation.cascade import CascadeStage
from anthropometry.segmentation.learned import LearnedSegmenter
from anthropometry.segmentation.model import SEGMENTER_FILE, SegmenterModel
from anthropometry.segmentation.morphology import iou
from anthropometry.training.job import Job
from anthropometry.training.segmenter.detector import fit_detector
from anthropometry.training.segmenter.edge import fit_edge_trees
from anthropometry.training.segmenter.example import LabelledPhoto
from anthropometry.training.segmenter.sources import build_labelled_photos, read_labelled_archive
from anthropometry.training.segmenter.stages import CascadeState, fit_cascade_stage, fit_mean_shapes

CASCADE_STAGES = (
    CascadeStage(rows=64, margin=0.16, logit_threshold=7),
    CascadeStage(rows=96, margin=0.14, logit_threshold=6),
    CascadeStage(rows=128, margin=0.12, logit_threshold=6),
    CascadeStage(rows=144, margin=0.11, logit_threshold=6),
    CascadeStage(rows=184, margin=0.1, logit_threshold=5.5),
    CascadeStage(rows=256, margin=0.07, logit_threshold=5),
    CascadeStage(rows=360, margin=0.04, logit_threshold=4.5),
)
MEAN_SHAPE_COUNT = 300
PIXELS_PER_EXAMPLE = 120


def train_segmenter(job: Job) -> None:
    """Fit the model, and print its mean IoU on every tenth labelled photo, which is held out."""
    real_examples, synthetic_examples = build_labelled_photos(job)
    rng, examples = np.random.default_rng(job.seed), real_examples + synthetic_examples
    model = fit_segmenter_model(rng, [examples[index] for index in rng.permutation(len(examples))])
    model.save(job.output_directory / SEGMENTER_FILE)
    segment, held_out = LearnedSegmenter(model).segment, read_labelled_archive(job.sources[0])[::10]
    scores = [iou(segment(read_photo(photo)).mask, mask > 127) for photo, mask in held_out]
    print(f"Mean IoU on the tenth of the photos that was held out: {np.mean(scores):.3f}")


def fit_segmenter_model(rng: Generator, examples: list[LabelledPhoto]) -> SegmenterModel:
    pixel_count, tree_count = PIXELS_PER_EXAMPLE * len(examples), int(3.8 * np.sqrt(len(examples)))
    detector, shapes = (
        fit_detector(rng, examples, 2 * tree_count),
        fit_mean_shapes(examples, MEAN_SHAPE_COUNT),
    )
    states = [CascadeState.from_example(rng, example, detector, shapes) for example in examples]
    stages = []
    for index, stage in enumerate(
        track_progress(CASCADE_STAGES, len(CASCADE_STAGES), "Fitting stages")
    ):
        # Alternate halves, so that each stage trains on its predecessor's held-out errors.
        trees = fit_cascade_stage(
            rng, stage, states[index % 2 :: 2], shapes, pixel_count, tree_count
        )
        stages.append((stage, trees))
        if stage is CASCADE_STAGES[-1]:
            states = [state for state in states if state.example.is_exact]
        states = [state.apply_stage(stage, trees, shapes) for state in states]
    return SegmenterModel(
        detector, shapes, stages, fit_edge_trees(rng, states, pixel_count // 2, tree_count // 2)
    )
