"""The classical segmenter: detection, the tree cascade, a graph cut, and edge refinement."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.capture import Capture
from anthropometry.core.silhouette import Silhouette
from anthropometry.segmentation.cascade import CascadeStage, first_guess
from anthropometry.segmentation.detector import HEIGHT_FRACTIONS, SMALL_HEIGHT_FRACTIONS, detect
from anthropometry.segmentation.guidance import Guidance
from anthropometry.segmentation.logit_map import LogitMap, PersonBox
from anthropometry.segmentation.model import SegmenterModel
from anthropometry.segmentation.refine import make_empty_silhouette, refine_silhouette
from anthropometry.segmentation.trees import ProbeTrees
from anthropometry.segmentation.window import Pyramid

COARSE_STAGE_COUNT = 3  # later stages run on the best candidate only
# Thresholds on the log-odds of being a person, tuned on held-out scenes:
MIN_DETECTION_LOGITS = (-3.0, -1.0, 0.0)  # for the first, second and third detection
MIN_PERSON_LOGIT = -1.0
MIN_SECOND_PERSON_LOGIT = 2.0
MIN_SEPARATION = 0.15  # between two people's axes, in person heights
MIN_RELATIVE_AREA = 0.06  # in squared heights; a thin person seen from the side has 0.08


@dataclass(frozen=True, eq=False)
class Candidate:
    """A detection that may be a person, with its current segmentation.

    Attributes
    ----------
    box : PersonBox
        Its position and size, in photo pixels.
    belief : LogitMap
        Its foreground log-odds for each cell of a window.
    detection_logit : float
        The detector's log-odds.
    """

    box: PersonBox
    belief: LogitMap
    detection_logit: float  # the detector's log-odds

    @cached_property
    def area_px(self) -> float:
        return (
            sum(np.count_nonzero(region) for region in self.belief.find_regions(1))
            * self.belief.window.cell_px**2
        )

    @cached_property
    def log_odds(self) -> float:
        """Log-odds of being a person. Cascade confidence is high for people, low for furniture."""
        if self.area_px < MIN_RELATIVE_AREA * self.box.height_px**2:
            return -np.inf
        confidence = self.belief.probability[self.belief.log_odds > -0.5].mean()
        return self.detection_logit + 20 * (float(confidence) - 0.88)

    def is_separate_from(self, other: Candidate) -> bool:
        return abs(self.box.axis_px - other.box.axis_px) > MIN_SEPARATION * other.box.height_px


@dataclass(frozen=True, eq=False)
class LearnedSegmenter:
    model: SegmenterModel

    def segment(self, capture: Capture) -> Silhouette:
        guidance = Guidance(capture, Pyramid(capture.image))
        candidates = self.find_candidates(guidance)
        if not candidates:
            return make_empty_silhouette(capture)
        best = self.follow(candidates[0], guidance, slice(COARSE_STAGE_COUNT, None))
        return self.build_silhouette(capture, guidance, best.belief, candidates)

    def build_silhouette(
        self,
        capture: Capture,
        guidance: Guidance,
        logit_map: LogitMap,
        candidates: list[Candidate],
        source: str = "learned",
        coarse_logits: LogitMap | None = None,
    ) -> Silhouette:
        """Cut and refine `logit_map`, the final log-odds of `candidates[0]`."""
        silhouette = refine_silhouette(
            capture, guidance, logit_map, self.model.edge, candidates[0].log_odds, coarse_logits
        )
        return replace(
            silhouette, second_person=compute_second_person_ratio(candidates), source=source
        )

    def find_candidates(self, guidance: Guidance) -> list[Candidate]:
        """Detect and coarsely segment people. The first candidate is the one to measure."""
        return self._search_scales(guidance, HEIGHT_FRACTIONS) or self._search_scales(
            guidance, SMALL_HEIGHT_FRACTIONS
        )

    def find_other_candidates(self, guidance: Guidance, person: Candidate) -> list[Candidate]:
        """Detect people beside `person`, except any whose stroke sign is lower than theirs."""
        detections = self._detect_candidates(guidance, HEIGHT_FRACTIONS)
        others = self._refine_candidates(
            [candidate for candidate in detections if candidate.is_separate_from(person)], guidance
        )
        min_stroke_sign = guidance.get_stroke_sign(person.belief)
        return [
            candidate
            for candidate in others
            if candidate.is_separate_from(person)
            and guidance.get_stroke_sign(candidate.belief) >= min_stroke_sign
        ]

    def _search_scales(self, guidance: Guidance, height_fractions: Array) -> list[Candidate]:
        detections = self._detect_candidates(guidance, height_fractions)
        return self._refine_candidates(detections, guidance)

    def _detect_candidates(self, guidance: Guidance, height_fractions: Array) -> list[Candidate]:
        detector, count = self.model.detector, len(MIN_DETECTION_LOGITS)
        detections = detect(guidance.photo, detector, count, guidance.score_boxes, height_fractions)
        return [
            Candidate(box, first_guess(box, self.model.shapes), detection_logit)
            for (box, detection_logit), min_logit in zip(
                detections, MIN_DETECTION_LOGITS, strict=False
            )
            if detection_logit > min_logit
        ]

    def _refine_candidates(
        self, candidates: list[Candidate], guidance: Guidance
    ) -> list[Candidate]:
        refined = [
            self.follow(candidate, guidance, slice(COARSE_STAGE_COUNT)) for candidate in candidates
        ]
        return rank_candidates(refined, guidance)

    def follow(self, candidate: Candidate, guidance: Guidance, stages: slice) -> Candidate:
        """Run the cascade `stages` on `candidate`, updating its log-odds and its box after each."""
        for stage, trees in self.model.stages[stages]:
            candidate = self.run_stage(candidate, guidance, stage, trees)
        return candidate

    def run_stage(
        self, candidate: Candidate, guidance: Guidance, stage: CascadeStage, trees: ProbeTrees
    ) -> Candidate:
        box, logit_map = candidate.box, guidance.add_background_logits(candidate.belief)
        stage_input = stage.extract_features(guidance.photo, logit_map, box, self.model.shapes)
        logit_map = stage_input.add_logits(
            trees.predict_pixel_logits(stage_input.planes, stage_input.cells)
        )
        return Candidate(logit_map.update_box(box), logit_map, candidate.detection_logit)


def rank_candidates(candidates: list[Candidate], guidance: Guidance) -> list[Candidate]:
    """Filter `candidates` and sort them by score and area. Keep those with the top stroke sign."""
    accepted = [candidate for candidate in candidates if candidate.log_odds > MIN_PERSON_LOGIT]
    accepted.sort(key=lambda candidate: -candidate.log_odds - 2 * np.log(candidate.area_px))
    separate = [
        candidate
        for index, candidate in enumerate(accepted)
        if all(map(candidate.is_separate_from, accepted[:index]))
    ]
    stroke_signs = [guidance.get_stroke_sign(candidate.belief) for candidate in separate]
    return [
        candidate
        for candidate, stroke_sign in zip(separate, stroke_signs, strict=True)
        if stroke_sign == max(stroke_signs)
    ]


def compute_second_person_ratio(candidates: list[Candidate]) -> float:
    """Return the area of the largest other person as a fraction of the first candidate's."""
    others = [
        candidate for candidate in candidates[1:] if candidate.log_odds > MIN_SECOND_PERSON_LOGIT
    ]
    return max((candidate.area_px / candidates[0].area_px for candidate in others), default=0.0)
