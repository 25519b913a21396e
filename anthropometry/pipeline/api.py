"""`measure`, the Python entry point for one person."""

from collections.abc import Mapping
from pathlib import Path

from anthropometry import sizing
from anthropometry.core.capture import Person
from anthropometry.core.errors import InputError
from anthropometry.core.estimate import Estimator
from anthropometry.core.landmark_finder import LandmarkFinder
from anthropometry.core.result import Result
from anthropometry.core.silhouette import Segmenter
from anthropometry.io.tables import quantities
from anthropometry.io.tables.tape import parse_tape_cm
from anthropometry.pipeline.arguments import is_empty, to_text
from anthropometry.pipeline.no_photos import has_roster_evidence, measure_without_photos
from anthropometry.pipeline.options import Options
from anthropometry.sizing.loading import ChartSources
lazy from anthropometry.pipeline.pair import measure_pair
lazy from anthropometry.pipeline.preprocessing import PhotoInput


def measure(
    front: PhotoInput | None = None,
    side: PhotoInput | None = None,
    *,
    height_cm: float | str,
    weight_kg: float | str | None = None,
    sex: str | None = None,
    age: float | None = None,
    tape_cm: Mapping[str, float | str | None] | None = None,
    method: str | Estimator | None = None,
    model: Path | str | None = None,
    chart: ChartSources | None = None,
    fit: str | None = None,
    labels: str | None = None,
    segmenter: str | Segmenter = Options.segmenter,
    segmenter_model: Path | str | None = None,
    background: Path | str | None = None,
    landmark_finder: LandmarkFinder | None = None,
) -> Result:
    """Measure one person from a front photo, a side photo and their height.

    None, NaN and an empty string all mean "not given", so a DataFrame's cells may be passed as
    they are.

    Parameters
    ----------
    front, side : path, bytes, open file, Pillow image, or (H, W), (H, W, 3) or (H, W, 4) array
        The photos, or ready silhouettes. Arrays are grey, RGB or RGBA. Without a side photo the
        intervals are wider. Without any photo, a weight or a taped chest, waist or hip is needed.
    height_cm : float or str
        Barefoot. Text may name another unit, as in ``"5'7"``.
    weight_kg : float or str, optional
        Text may name another unit, as in ``"150 lb"``.
    sex : {"female", "male"}, optional
        It is never guessed. Most size charts need it.
    age : float, optional
        In years.
    tape_cm : mapping, optional
        Measurements that were taken by tape, by name, as in ``{"waist": 84, "hip": "39 in"}``.
    method : str, Estimator or fitted scikit-learn pipeline, optional
        How outlines become measurements. By default the model's own method, or ``"corrected"``.
    model : path, optional
        A model from `calibrate` or from ``anthropometry train``.
    chart : str, path, DataFrame, or a sequence of them, optional
        A size chart or a size model for each garment. By default EN 13402.
    fit : {"slim", "regular", "relaxed"}, optional
        Moves a person who is between sizes down or up.
    labels : str, optional
        Which of the chart's columns names the sizes, such as ``"US"``.
    segmenter : str or Segmenter, optional
        How the person is found in a photo.
    segmenter_model : path, optional
        The named segmenter's model file.
    background : path, optional
        A photo of the empty room, from where the others were taken.
    landmark_finder : LandmarkFinder, optional
        An object with `find_landmarks`, whose points replace the shipped ones.

    Returns
    -------
    Result
        Each measurement in cm with its 90% interval, a size, and a status with its causes. A photo
        that cannot be used is left out, and `basis` says what remains. If that is too little, the
        status is ``"failed"`` and there are no measurements.

    Raises
    ------
    InputError
        For any other argument that cannot be used.
    """
    person = _parse_person(height_cm, weight_kg, sex, age, tape_cm)
    if is_empty(front) and not (is_empty(side) and has_roster_evidence(person)):
        raise InputError("A front photo is needed, or else the weight and no photo.")
    sizers = sizing.load_sizers(
        None if is_empty(chart) else chart,
        fit=to_text("fit", fit),
        labels=to_text("labels", labels),
    )
    options = Options.from_arguments(
        method=method,
        model=model,
        segmenter=segmenter,
        segmenter_model=segmenter_model,
        background=background,
        landmark_finder=landmark_finder,
    )
    if front is None or is_empty(front):
        return sizing.add_sizes(measure_without_photos(person), sizers)
    return sizing.add_sizes(
        measure_pair(front, None if is_empty(side) else side, person, options), sizers
    )


def _parse_person(height: object, weight: object, sex: object, age: object, tape: object) -> Person:
    """Parse the arguments with the parsers of a roster's cells."""
    if is_empty(height):
        raise InputError("The person's barefoot height is needed.")
    if not is_empty(sex) and not quantities.parse_sex(str(sex)):
        raise InputError(f"The sex must be female, male or None, not {sex!r}.")
    tape = {} if is_empty(tape) else tape
    if not hasattr(tape, "items"):  # a pandas Series is accepted, though it is not a Mapping
        raise InputError(f"tape_cm must be like {{'waist': 84}}, not {tape!r}.")
    return Person(
        quantities.parse_height_cm(str(height), "cm"),
        None if is_empty(weight) else quantities.parse_weight_kg(str(weight), "kg"),
        quantities.parse_sex(str(sex)),
        None if is_empty(age) else quantities.parse_age(str(age)),
        parse_tape_cm((str(name), str(value)) for name, value in tape.items()),
    )
