"""The JSON API's routes. Each converts its request to the page's fields, and stores nothing."""

import json
from collections.abc import Callable, Collection, Coroutine, Iterable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, File, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from anthropometry.core.errors import InputError
from anthropometry.core.version import __version__
from anthropometry.io.tables import quantities
from anthropometry.web import api_schema
from anthropometry.web.api_schema import MeasureRequest, SizeRequest, build_error_response
from anthropometry.web.charts import ChartChoice, ChartFile, resolve_sizers
from anthropometry.web.collection import ROLES
from anthropometry.web.form import (
    MAX_UPLOAD_MB,
    TAPE_PREFIX,
    FieldError,
    Fields,
    Photos,
    attribute_errors_to,
    parse_submission,
)
from anthropometry.web.known_measurements import size_known_measurements
from anthropometry.web.service import MeasurementService, measure_and_size
from anthropometry.web.upload import MAX_SMALL_UPLOAD_MB, admit_request
from anthropometry.web.workers import WorkerPool

_ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    status_code: {"model": api_schema.Error, "description": description}
    for status_code, description in {
        400: "The body cannot be parsed.",
        401: "The key is missing or wrong.",
        403: "The origin or the host name is not allowed.",
        408: "The upload stalled.",
        413: "The upload is too large.",
        422: "A field is invalid.",
        503: "The queue is full. Retry after the seconds in Retry-After.",
    }.items()
}


class _QueuedRoute(APIRoute):
    """Applies `admit_request` before FastAPI reads the body."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        limit_mb = MAX_UPLOAD_MB if self.path == "/measure" else MAX_SMALL_UPLOAD_MB

        async def admit_and_handle(request: Request) -> Response:
            with admit_request(request, request.app.state.pool, limit_mb) as admitted:
                return await handle(admitted)

        return admit_and_handle


_router = APIRouter(route_class=_QueuedRoute)


@_router.post("/measure", response_model=api_schema.Result)
async def measure_person(request: Request, form: Annotated[MeasureRequest, File()]) -> Response:
    """Measure one person from photos, or from height and weight, and size them."""
    uploads = {"front": form.front, "side": form.side}
    photos = {role: await file.read() for role, file in uploads.items() if file and file.filename}
    charts = [
        chart if isinstance(chart, str) else ChartFile(chart.filename or "", await chart.read())
        for chart in form.chart
        if chart
    ]
    fields = _build_person_fields(form.height, form.weight, form.sex) | {"age": form.age}
    fields |= _build_tape_fields(form.tape)
    choice = ChartChoice(charts, form.fit, form.labels)
    return JSONResponse(
        await request.app.state.pool.run(request, _measure_photos, fields, photos, choice)
    )


@_router.post("/size", response_model=api_schema.Result)
async def size_measurements(request: Request, body: SizeRequest) -> Response:
    """Size known measurements."""
    return JSONResponse(await request.app.state.pool.run(request, _size_measurements, body))


async def get_health(request: Request) -> api_schema.Health:
    """Report that the server is running. It does not wait in the queue."""
    return api_schema.Health(status="ok", version=__version__, garments=request.app.state.garments)


def _measure_photos(
    service: MeasurementService, fields: Fields, photos: Photos, choice: ChartChoice
) -> dict[str, Any]:
    sizers = resolve_sizers(choice, service.sizers)
    submission = parse_submission(fields, photos, sizers)
    return measure_and_size(submission, service.options, sizers).to_dict()


def _size_measurements(service: MeasurementService, body: SizeRequest) -> dict[str, Any]:
    charts = filter(None, [body.chart] if isinstance(body.chart, str) else body.chart)
    sizers = resolve_sizers(ChartChoice(list(charts), body.fit, body.labels), service.sizers)
    fields = _build_person_fields(body.height, body.weight, body.sex)
    return size_known_measurements(body.measurements, fields, sizers).to_dict()


def _build_person_fields(*values: float | str | None) -> dict[str, str]:
    """Build the fields of a height, weight and sex. A bare weight is in kg, as in a roster."""
    height, weight, sex = ("" if value is None else str(value) for value in values)
    with attribute_errors_to("height"):
        weight_unit = quantities.infer_weight_unit(height) or ""
    return {"height": height, "weight": weight, "weight_unit": weight_unit, "sex": sex}


def _build_tape_fields(texts: Iterable[str]) -> dict[str, str]:
    """Build a field for each value in `texts`, which are `name=value` or JSON objects."""
    pairs = []
    for text in filter(None, map(str.strip, texts)):
        try:
            is_json = text.startswith("{")
            items = json.loads(text).items() if is_json else [text.split("=")]
            pairs += [(TAPE_PREFIX + name.strip(), str(value)) for name, value in items]
        except (ValueError, RecursionError) as error:
            raise FieldError("tape", 'Write it as waist=84, or as {"waist": 84}.') from error
    if len(dict(pairs)) < len(pairs):
        raise FieldError("tape", "A measurement has two values. Keep one.")
    return dict(pairs)


async def _handle_error(request: Request, error: Exception) -> Response:
    match error:
        case FieldError(field=field):
            field = "tape" if field.startswith(TAPE_PREFIX) else field
            return build_error_response(422, field, str(error))
        case RequestValidationError():
            return _describe_validation_error(error)
        case HTTPException(status_code=status_code):
            header = "Content-Length" if status_code == 413 else None
            return build_error_response(status_code, header, error.detail, error.headers)
        case InputError() | ClientDisconnect():
            return build_error_response(400, None, str(error))
    return build_error_response(500, None, "The server failed. Its terminal shows the cause.")


def _describe_validation_error(error: RequestValidationError) -> Response:
    first = error.errors()[0]
    location = first["loc"][1:]  # after "body"
    if not location or first["type"] == "json_invalid":
        return build_error_response(400, None, "Send a JSON object, as application/json.")
    field = ".".join(map(str, location[: 2 if location[0] == "measurements" else 1]))
    messages = {"extra_forbidden": "There is no such field.", "missing": "It is required."}
    message = messages.get(first["type"], f"{first['msg']}.")
    if field in ROLES:
        message = "Send the photo as a file, not as text."
    elif field.startswith("measurements."):
        message = "It must be a number, text with a unit, or an object with value_cm."
    return build_error_response(422, field, f"{field}: {message}")


def create_api(pool: WorkerPool, garments: list[str], origins: Collection[str]) -> FastAPI:
    """Create the app to mount at `API_PREFIX`, inside `AccessMiddleware`."""
    handled_errors = InputError, RequestValidationError, HTTPException, ClientDisconnect, Exception
    api = FastAPI(
        title="anthropometry",
        summary="Body measurements and garment sizes, from photos or from height and weight.",
        version=__version__,
        docs_url=None,  # these two pages load scripts from another site
        redoc_url=None,
        redirect_slashes=False,
        responses=_ERROR_RESPONSES,
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # for the schema only
        exception_handlers=dict.fromkeys(handled_errors, _handle_error),
        generate_unique_id_function=lambda route: route.name,
    )
    api.state.pool, api.state.garments = pool, garments
    api.include_router(_router)
    api.add_api_route("/health", get_health)
    api.add_middleware(
        CORSMiddleware,
        allow_origins=list(origins),
        allow_methods=["GET", "POST"],
        allow_headers=["Authorization"],
        expose_headers=["Retry-After"],
    )
    return api
