"""Parsing posted form fields into the pipeline's types."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import cv2
import numpy as np

from anthropometry.core.capture import Capture, Person, Sex
from anthropometry.core.errors import InputError
from anthropometry.core.indices import compute_bmi
from anthropometry.core.measurements import BASIC_MEASUREMENTS, MEASUREMENTS, get_column_name
from anthropometry.io.photos import read_photo
from anthropometry.io.tables import quantities
from anthropometry.io.tables.headers import parse_header
from anthropometry.io.tables.results import Row, check_unit, read_length_cm
from anthropometry.io.tables.text import clean_text
from anthropometry.pipeline.no_photos import has_roster_evidence
from anthropometry.sizing import Sizer
from anthropometry.web.collection import ROLES
from anthropometry.web.guide import GuideState, Tilt
from anthropometry.web.identity import Identity

type Fields = Mapping[str, str]
type Photos = Mapping[str, bytes]

MAX_UPLOAD_MB = 128
TAPE_PREFIX = "tape_"  # of a tape value's field; `unit_<name>` may hold its unit
BRUSH_WIDTH_FRACTION = 0.012  # of the photo's long side
MAX_NAME_LENGTH = 100
_ADULT_BMI_RANGE = (13, 80)  # wide, so that a unit is excluded only for an implausible BMI
_FEET_RANGE = range(3, 9)
_MAX_PITCH_DEG = 60  # no standing person is in frame beyond it, so the sensor is wrong
_FIELD_LABELS = {"front": "Front photo", "side": "Side photo"}


class FieldError(InputError):
    """A validation error of the input named `field`."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(field, message)
        self.field, self.message = field, message

    def __str__(self) -> str:
        name = self.field.removeprefix(TAPE_PREFIX).rpartition(".")[2].replace("_", " ")
        return f"{_FIELD_LABELS.get(self.field, name.capitalize())}: {self.message}"


@dataclass(frozen=True, eq=False)
class Submission:
    identity: Identity  # its `tape_cells` hold every tape field that was sent, even if blank
    person: Person
    units: str  # "in" if the height was typed in feet or inches, and otherwise "cm"
    captures: dict[str, Capture]  # by upload field: none, "front", or "front" and "side"
    values: Row  # further roster columns, such as a chart's own lengths or a size override


@dataclass(frozen=True, eq=False)
class LiveFrame:
    role: str
    capture: Capture
    tilt: Tilt | None
    state: GuideState
    elapsed_s: float


@contextmanager
def attribute_errors_to(field: str) -> Iterator[None]:
    """Convert any InputError in the block to a FieldError of `field`."""
    try:
        yield
    except InputError as error:
        raise FieldError(field, str(error)) from error


def parse_submission(fields: Fields, photos: Photos, sizers: Sequence[Sizer] = ()) -> Submission:
    """Parse the typed fields and decode the photos. `sizers` may add their own measurements."""
    submission = parse_typed_fields(fields, sizers)
    if "front" not in photos and photos:
        raise FieldError("front", "Add a front photo.")
    if not photos and not has_roster_evidence(submission.person):
        raise FieldError("front", "Add a front photo, or give the weight.")
    captures = {
        role: _decode_capture(role, photos[role], fields) for role in ROLES if role in photos
    }
    return replace(submission, captures=captures)


def parse_typed_fields(fields: Fields, sizers: Sequence[Sizer] = ()) -> Submission:
    """Parse everything but the photos."""
    fields = {name: clean_text(text) for name, text in fields.items()}
    name, previous_id, replaces_id = (
        fields.get(key, "") for key in ("name", "earlier", "replaces")
    )
    if len(name) > MAX_NAME_LENGTH:
        raise FieldError("name", f"It may have at most {MAX_NAME_LENGTH} letters.")
    person, units = parse_person(fields)
    lengths_cm = _parse_tape_fields(fields, units, sizers)
    tape_cm = {name: cm for name, cm in lengths_cm.items() if cm and name in MEASUREMENTS}
    cells = {
        get_column_name(name, "tape" if name in MEASUREMENTS else ""): f"{cm:g}" if cm else ""
        for name, cm in lengths_cm.items()
    }
    values = {column: text for column, text in cells.items() if "_tape_" not in column}
    identity = Identity(
        name, previous_id, replaces_id, bool(fields.get("is_new")), tape_cells=cells
    )
    return Submission(identity, replace(person, tape_cm=tape_cm), units, {}, values)


def parse_person(fields: Fields) -> tuple[Person, str]:
    """Parse the height, weight, sex and age. Also return the units to display results in."""
    with attribute_errors_to("height"):
        height_cm, units = _parse_height(fields)
    with attribute_errors_to("age"):
        age = quantities.parse_age(fields["age"]) if fields.get("age") else None
    return Person(height_cm, parse_weight(fields, height_cm), parse_sex(fields), age), units


def parse_sex(fields: Fields) -> Sex | None:
    text = fields.get("sex", "")
    if not (sex := quantities.parse_sex(text)) and not quantities.is_blank(text):
        raise FieldError("sex", f"It must be female or male, or be left out, not '{text[:60]}'.")
    return sex


def parse_weight(fields: Fields, height_cm: float | None) -> float | None:
    with attribute_errors_to("weight"):
        return _parse_weight_kg(fields.get("weight", ""), fields.get("weight_unit"), height_cm)


def _parse_tape_fields(
    fields: Fields, default_unit: str, sizers: Sequence[Sizer]
) -> dict[str, float | None]:
    """Parse each tape field, by measurement. A blank one gives None."""
    lengths_cm: dict[str, float | None] = {}
    for field, text in fields.items():
        if (label := field.removeprefix(TAPE_PREFIX)) == field:
            continue
        with attribute_errors_to(field):
            name = parse_measurement_name(label, sizers)
            if name in lengths_cm:
                raise InputError("The measurement has two values. Keep one.")
            unit = parse_header(label).unit or fields.get(f"unit_{label}") or default_unit
            is_blank = quantities.is_blank(text)
            lengths_cm[name] = None if is_blank else parse_tape_value(name, text, unit)
    return lengths_cm


def parse_measurement_name(label: str, sizers: Sequence[Sizer]) -> str:
    """Return the canonical name of a built-in measurement, or of a length that a chart adds."""
    name = parse_header(label).name
    custom_names = {name for sizer in sizers for name in sizer.measurements} - {"height", "weight"}
    if name not in MEASUREMENTS and name not in custom_names:
        raise InputError("There is no such measurement. Use a name such as chest or inside_leg.")
    return name


def parse_tape_value(name: str, text: str, default_unit: str) -> float:
    """Parse a value of the measurement `name` into cm, or into degrees for an angle."""
    header = parse_header(name)
    length_cm = read_length_cm(text, header, default_unit)
    try:
        check_unit(header._replace(unit=default_unit), text, length_cm)
    except InputError as error:  # its message is about a table's column
        raise InputError(f"'{text}' reads as {length_cm:g} cm. Check its unit.") from error
    if length_cm <= 0:
        raise InputError(f"'{text}' must be above 0.")
    return length_cm


def _parse_height(fields: Fields) -> tuple[float, str]:
    is_imperial = fields.get("height_unit") == "ft"
    text = fields.get("feet" if is_imperial else "height", "")
    if not text:
        raise InputError("Type your height, without shoes.")
    number, unit = quantities.parse_quantity(text)  # feet and inches together come as inches
    inches = fields.get("inches", "") if is_imperial else ""
    if unit == "ft" or (is_imperial and not unit):
        if not inches or number not in _FEET_RANGE:
            raise InputError("Type whole feet and then the inches, even if they are 0.")
        text, unit = f"{number:g} ft {inches}", "in"
    elif inches:
        raise InputError(f"'{text}' is a whole height already. Empty the Inches box.")
    return quantities.parse_height_cm(text), "in" if unit == "in" else "cm"


def _parse_weight_kg(text: str, unit: str | None, height_cm: float | None) -> float | None:
    """Parse the weight. Without a unit, exactly one of kg and lb must give a plausible BMI."""
    if not text:
        return None
    number, explicit_unit = quantities.parse_quantity(text)
    if height_cm and not (explicit_unit or unit):
        min_kg, max_kg = (bmi / compute_bmi(1.0, height_cm) for bmi in _ADULT_BMI_RANGE)
        per_unit = quantities.KG_PER_UNIT
        plausible_units = [
            candidate
            for candidate in ("kg", "lb")
            if min_kg < number * per_unit[candidate] < max_kg
        ]
        if len(plausible_units) != 1:
            raise InputError(f"Is {text} in kg or lb? Choose its unit.")
        unit = plausible_units[0]
    return quantities.parse_weight_kg(text, unit)


def _decode_capture(role: str, photo: bytes, fields: Fields) -> Capture:
    with attribute_errors_to(role):
        capture = _apply_pitch(read_photo(photo), fields.get(f"{role}_pitch", ""))
        return apply_strokes(capture, fields.get(f"{role}_strokes", ""))


def _apply_pitch(capture: Capture, text: str) -> Capture:
    pitch_deg = quantities.parse_number(text) if text else np.inf
    is_usable = abs(pitch_deg) < _MAX_PITCH_DEG
    return replace(capture, pitch_deg=round(pitch_deg, 1)) if is_usable else capture


def apply_strokes(capture: Capture, strokes: str) -> Capture:
    """Rasterise `[{"person": true, "points": [[x, y], ...]}, ...]`, with x and y in [0, 1]."""
    height, width = capture.image.shape[:2]
    hints = np.zeros((height, width), np.int8)
    try:
        for stroke in json.loads(strokes or "[]"):
            fractions = np.array(stroke["points"], float).reshape(-1, 2).clip(0, 1)
            points = np.rint(np.nan_to_num(fractions) * (width, height)).astype(np.int32)
            label, brush_px = (
                1 if stroke["person"] else -1,
                round(BRUSH_WIDTH_FRACTION * max(height, width)),
            )
            cv2.polylines(hints, [points.repeat(2, axis=0)], False, (label,), max(brush_px, 1))
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError("The strokes could not be read. Clear them, and paint again.") from error
    return replace(capture, hints=hints) if hints.any() else capture


def parse_frame(fields: Fields, photos: Photos) -> LiveFrame:
    try:
        role, photo = ROLES[ROLES.index(fields["role"])], photos["frame"]
        pitch = fields.get("pitch", "")
        tilt = Tilt(float(pitch), float(fields["roll"])) if pitch else None
        raw_state = GuideState(**json.loads(fields.get("state") or "{}"))
        state = GuideState(
            bytes.fromhex(raw_state.reference_frame).hex(),
            float(raw_state.held_s),
            {text: float(seconds) for text, seconds in dict(raw_state.durations_s).items()},
        )
        elapsed_s = quantities.parse_number(fields.get("elapsed", "0"))
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError("The live picture arrived damaged. Start the camera again.") from error
    return LiveFrame(role, _apply_pitch(read_photo(photo), pitch), tilt, state, elapsed_s)


def parse_measurements(fields: Fields) -> tuple[dict[str, float], Person]:
    """Parse the result row that the page posts to request its 3D body."""
    texts = {
        name: fields.get(get_column_name(name, "tape")) or fields.get(get_column_name(name))
        for name in BASIC_MEASUREMENTS
    }
    values_cm = {name: quantities.parse_length_cm(cm, "cm") for name, cm in texts.items() if cm}
    height_cm = quantities.parse_height_cm(fields.get("height_cm", ""))
    weight_kg = _parse_weight_kg(fields.get("weight_kg", ""), "kg", height_cm)
    return values_cm, Person(height_cm, weight_kg, quantities.parse_sex(fields.get("sex", "")))
