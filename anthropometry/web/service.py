"""Request handling for one person: frame analysis, measurement, saving and the response."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from anthropometry import pipeline
from anthropometry.core.capture import Person
from anthropometry.core.errors import CaptureError, InputError
from anthropometry.core.result import Result
from anthropometry.io.tables.results import build_result_row
from anthropometry.sizing import Sizer, add_sizes
from anthropometry.web import guide, responses
from anthropometry.web.collection import ROLES, Collection
from anthropometry.web.form import (
    BRUSH_WIDTH_FRACTION,
    MAX_NAME_LENGTH,
    MAX_UPLOAD_MB,
    FieldError,
    Fields,
    Photos,
    Submission,
    parse_frame,
    parse_measurements,
    parse_submission,
    parse_typed_fields,
)
from anthropometry.web.identity import Candidate, PossibleDuplicateError
from anthropometry.web.rendering import render_template
from anthropometry.web.saved_roster import Cells, parse_cells
from anthropometry.web.steps import build_advice
from anthropometry.web.team import Member, Team
lazy from anthropometry.landmarks import analyse
lazy from anthropometry.segmentation import find_silhouette

STATIC_DIRECTORY = Path(__file__).parent / "static"
_PLACEHOLDER_PERSON = Person(170)  # pose checks are scale-invariant

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class MeasuredSubmission:
    """A worker's output, with only what the server process needs to save and to respond."""

    submission: Submission  # `captures` is exchanged if the views were swapped, or empty if unsaved
    result: Result  # without its views
    is_swapped: bool
    view_images: dict[str, str]
    editor_images: dict[str, str]  # by role, for each photo that was sent


@dataclass(frozen=True)
class SaveStatus:
    """The result of a save attempt. At most one field is set."""

    saved_as: str | None = None
    possible_duplicates: dict[str, Candidate] | None = None
    error_message: str | None = None


def measure_and_size(
    submission: Submission, options: pipeline.Options, sizers: Sequence[Sizer]
) -> Result:
    """Compute the result of a submission, from the page or from the API."""
    person, front, side = submission.person, *map(submission.captures.get, ROLES)
    result = (
        pipeline.measure_pair(front, side, person, options)
        if front
        else pipeline.measure_without_photos(person)
    )
    return add_sizes(result, sizers, submission.values)


@dataclass(frozen=True, eq=False)
class MeasurementService:
    """The server's configuration. Only `build_response` writes, so workers run the rest."""

    options: pipeline.Options
    sizers: Sequence[Sizer]
    collection: Collection | None = None
    team: Team | None = None

    def warm_up(self) -> None:
        """Load the models and compiled code before the first request, on the example photos."""
        front, side = (STATIC_DIRECTORY / f"{role}.jpg" for role in ROLES)
        pipeline.measure_pair(front, side, _PLACEHOLDER_PERSON, self.options)
        self.analyse_frame({"role": "front"}, {"frame": front.read_bytes()})

    def get_member(self, token: str) -> Member | None:
        return self.team.members[token] if self.team else None

    def render_page(self, token: str) -> str:
        member = self.get_member(token)
        return render_template(
            "page.html",
            has_collection=self.collection is not None,
            member=member,
            defaults=member.defaults if member else {},
            limit_mb=MAX_UPLOAD_MB,
            max_name_length=MAX_NAME_LENGTH,
            frame_height_px=guide.FRAME_HEIGHT_PX,
            brush_width_fraction=BRUSH_WIDTH_FRACTION,
        )

    def analyse_frame(self, fields: Fields, photos: Photos) -> dict[str, Any]:
        frame = parse_frame(fields, photos)
        try:  # skip the pipeline's retries, which are not worth their time on a live frame
            silhouette = find_silhouette(
                frame.capture, pipeline.load_components(self.options).segmenter
            )
            view = analyse(frame.capture, silhouette, _PLACEHOLDER_PERSON.height_cm)
        except CaptureError:
            view = None
        advice = guide.compute_advice(frame.role, view, frame.tilt, frame.state, frame.elapsed_s)
        return asdict(advice) | {"level": not guide.get_tilt_instructions(frame.tilt)}

    def build_body(self, fields: Fields) -> dict[str, Any]:
        return responses.build_body_response(*parse_measurements(fields))

    def check_fields(self, token: str, fields: Fields) -> None:
        """Raise the FieldError that measuring would raise for the typed fields, if any."""
        self._identify_submission(token, parse_typed_fields(fields, self.sizers))

    def measure_submission(self, token: str, fields: Fields, photos: Photos) -> MeasuredSubmission:
        submission = self._identify_submission(token, parse_submission(fields, photos, self.sizers))
        result, captures = (
            measure_and_size(submission, self.options, self.sizers),
            submission.captures,
        )
        is_swapped = any(flag.code == "views_swapped" for flag in result.flags)
        if is_swapped:
            captures = {"front": captures["side"], "side": captures["front"]}
        views = {"front": result.front, "side": result.side}
        return MeasuredSubmission(
            replace(submission, captures=captures if self.collection else {}),
            replace(result, front=None, side=None),
            is_swapped,
            responses.render_view_images(result),
            {role: responses.render_editor_image(captures[role], views[role]) for role in captures},
        )

    def build_response(self, token: str, measured: MeasuredSubmission) -> dict[str, Any]:
        """Save the submission if there is a collection, and build the JSON response."""
        submission, result = measured.submission, measured.result
        save_status, sizing_values = (
            self._save_submission(token, submission, result),
            submission.values,
        )
        if save_status.saved_as and (saved := self._read_saved_cells(save_status.saved_as)):
            # The order uses the saved row, to which the organiser may have added an override.
            sizing_values = parse_cells(saved).values
            result = add_sizes(result, self.sizers, sizing_values)
        name = save_status.saved_as or submission.identity.name
        row = build_result_row(name or "measurements", result, submission.values)
        html = render_template(
            "result.html",
            result=result,
            row=row,
            units=submission.units,
            has_collection=self.collection is not None,
            save_status=save_status,
            member=self.get_member(token),
            views=measured.view_images,
            sent_roles=list(measured.editor_images),
            stem=responses.build_download_stem(name),
            downloads={units: responses.build_downloads(row, units) for units in ("cm", "in")}
            if result.measurements
            else {},
            **build_advice(result, self.sizers, sizing_values),
        )
        return {
            "html": html,
            "row": row,
            "saved_as": save_status.saved_as,
            "swapped": measured.is_swapped,
            "editor_images": measured.editor_images,
        }

    def _identify_submission(self, token: str, submission: Submission) -> Submission:
        """Give a member's submission their id, and their row's tape values and sizing options."""
        if not (member := self.get_member(token)):
            if self.collection and not submission.identity.name:
                raise FieldError("name", "Type your name or id, under which you will be saved.")
            return submission
        identity = replace(
            submission.identity,
            name=member.id,
            is_authenticated=True,
            cells=member.cells,
        )
        cells = self._read_saved_cells(member.id) or member.cells
        entry = member.build_entry(submission.person, cells, identity.tape_cells)
        if entry.person is None:
            raise InputError(entry.flags[0].message)
        return replace(submission, identity=identity, person=entry.person, values=entry.values)

    def _read_saved_cells(self, identifier: str) -> Cells | None:
        """Return a saved row, if it is valid. The organiser's page reports one that is not."""
        with suppress(InputError):
            cells = self.collection and self.collection.read_roster().find_row(identifier)
            if cells and parse_cells(cells).person:
                return cells
        return None

    def _save_submission(self, token: str, submission: Submission, result: Result) -> SaveStatus:
        if self.team:
            with suppress(OSError):  # failing to record the attempt must not discard the result
                self.team.record_attempt(token, None if result.measurements else result.message)
        if not (self.collection and result.measurements):
            return SaveStatus()
        unused_roles = set(submission.captures) - set(str(result.basis).split("+"))
        try:
            return SaveStatus(
                saved_as=self.collection.save_person(
                    submission.identity, submission.person, submission.captures, unused_roles
                )
            )
        except PossibleDuplicateError as duplicate:
            return SaveStatus(possible_duplicates=duplicate.candidates)
        except (OSError, InputError) as error:
            log.warning("%s was not saved, and must try again: %s", submission.identity.name, error)
            return SaveStatus(error_message=_describe_save_error(error))


def _describe_save_error(error: OSError | InputError) -> str:
    """Describe `error` without the paths and cell values that its message may contain."""
    if isinstance(error, PermissionError | TimeoutError):
        return "The roster is open in another program, or may not be written."
    if isinstance(error, OSError):
        return f"The disk refused: {error.strerror}."
    return "The roster cannot be read."
