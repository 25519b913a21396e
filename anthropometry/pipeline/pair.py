"""From photos to one person's result."""

from dataclasses import replace

from anthropometry.core.capture import Person
from anthropometry.core.estimate import Estimator
from anthropometry.core.result import NO_PHOTO_BASES, Basis, Result
from anthropometry.estimators.evidence import PhotoEvidence
from anthropometry.estimators.inference import run_estimator
from anthropometry.models import get_models_label
from anthropometry.pipeline.conclusion import complete_result
from anthropometry.pipeline.no_photos import measure_without_photos
from anthropometry.pipeline.options import Options, load_components
from anthropometry.pipeline.preprocessing import PhotoInput, PreprocessedPair, preprocess_pair
from anthropometry.quality.advice import check_weight, recommend_changes
from anthropometry.quality.definitions import SIDE_LEFT_OUT
from anthropometry.quality.plausibility import check_plausibility
from anthropometry.quality.status import Findings, find_untrusted_views


def measure_pair(
    front: PhotoInput, side: PhotoInput | None, person: Person, options: Options
) -> Result:
    """Measure one person, without sizing them.

    Parameters
    ----------
    front, side : path, bytes, file, image, array or Capture
        `side` may be None.
    person : Person
    options : Options

    Returns
    -------
    Result
        Measurements in cm with 90% intervals. An unusable photo is flagged and left out, and
        raises no exception.
    """
    components = load_components(options)
    result = build_result(
        preprocess_pair(front, side, person, components), person, components.estimator
    )
    if result.basis in NO_PHOTO_BASES:  # it used none of the user's models
        return result
    model = options.model.name if options.model else result.model
    return replace(result, model=model, model_digest=components.model_digest)


def build_result(pair: PreprocessedPair, person: Person, estimator: Estimator) -> Result:
    """Compute the distribution from preprocessed views, run the checks on it and set the status.

    Parameters
    ----------
    pair : PreprocessedPair
    person : Person
        Tape values that conflict with the estimate are flagged. The others condition it.
    estimator : Estimator

    Returns
    -------
    Result
        Measurements in cm with 90% intervals, not yet sized. A failed result has none.
    """
    views = [view for view in (pair.front, pair.side) if view]
    segmenter = "+".join(dict.fromkeys(view.silhouette.source or "own" for view in views))
    result = Result(person, method=estimator.name, model=get_models_label())
    front, side = pair.trusted_views
    if front is None:
        fallback = measure_without_photos(person, pair.flags)
        result = fallback if fallback.basis else replace(result, flags=fallback.flags)
    else:
        evidence = PhotoEvidence(front, side, person.height_cm)
        inference = run_estimator(estimator, evidence, person)
        notes = [SIDE_LEFT_OUT] * ("side" in find_untrusted_views(pair.flags))
        conflicts = check_plausibility(evidence, person, pair.flags) + check_weight(
            evidence, person
        )
        findings = Findings(
            flags=(*pair.flags, *notes, *inference.flags, *conflicts),
            advice=recommend_changes(evidence, person, pair.flags),
            models_capture=bool(inference.distribution.correlated_names),
        )
        basis: Basis = "front+side" if side else "front"
        result = complete_result(result, inference.distribution, basis, findings)
    return replace(result, segmenter=segmenter, front=pair.front, side=pair.side)
