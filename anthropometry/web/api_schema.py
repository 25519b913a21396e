"""The JSON API's request and response models, from which FastAPI generates the OpenAPI schema."""

from collections.abc import Mapping
from typing import Annotated, Literal

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field, StrictFloat
from starlette.responses import JSONResponse

from anthropometry.core.capture import Sex
from anthropometry.core.result import Basis, Status

API_PREFIX = "/api/v1"
MAX_CHART_COUNT = 20

type Fit = Literal["slim", "regular", "relaxed"]
type Quantity = Annotated[
    StrictFloat | str, Field(description="A number in cm or kg, or text with its unit.")
]
_CHART_DESCRIPTION = (
    "A built-in chart's name, the garment of one of the server's charts, or a chart as CSV text. "
    "By default, all of the server's charts."
)


class _Model(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Measurement(_Model):
    """A value with its 90% interval, in cm, or in degrees for an angle."""

    value_cm: StrictFloat
    low_cm: StrictFloat | None = None
    high_cm: StrictFloat | None = None


class MeasureRequest(_Model, extra="forbid"):
    """One person. Without photos, the weight or a taped chest, waist or hip is needed."""

    front: UploadFile | None = None
    """The front photo, as JPEG, HEIC, AVIF, PNG, WebP, TIFF or BMP."""
    side: UploadFile | None = None
    height: str = Field(examples=["175", "5'9"])
    """Barefoot. In cm, unless the text has a unit."""
    weight: str = Field("", examples=["70", "154 lb"])
    """In kg, unless the text has a unit. Beside a height in feet or inches it needs one."""
    sex: str = Field("", examples=["female", "male"])
    """Most charts need it. It is never guessed."""
    age: str = Field("", examples=["34"])
    """In years. Nobody under 18 is measured."""
    tape: list[str] = Field([], examples=[["waist=84", "hip=39in"]])
    """Tape values, each as `name=value`, or together as a JSON object."""
    chart: list[UploadFile | str] = Field(
        [],
        max_length=MAX_CHART_COUNT,
        description=f"One for each garment: a CSV or XLSX file, or text. {_CHART_DESCRIPTION}",
        examples=[["en13402"]],
    )
    fit: Fit | None = None
    """Moves a person who is between sizes down or up."""
    labels: str | None = None
    """Which column of a chart in this request names the sizes, such as `US`."""


class SizeRequest(_Model, extra="forbid"):
    """Known measurements. Any that a chart lacks are estimated, if the height is given."""

    measurements: dict[str, Measurement | Quantity] = Field(examples=[{"chest": 101}])
    """By name: tape values, or the estimates of an earlier result."""
    height: Quantity | None = Field(None, examples=[175])
    weight: Quantity | None = Field(None, examples=[70])
    sex: str | None = Field(None, examples=["female", "male"])
    chart: str | Annotated[list[str], Field(max_length=MAX_CHART_COUNT)] = Field(
        [], description=_CHART_DESCRIPTION, examples=["en13402"]
    )
    fit: Fit | None = None
    labels: str | None = None


class Flag(_Model):
    """The outcome of one check."""

    code: str
    status: Status
    message: str
    affects: list[str]
    """The measurements that may be wrong."""
    views: list[Literal["front", "side"]]
    """The photos that it is about."""


class Person(_Model):
    """The inputs, as they were understood."""

    height_cm: float
    weight_kg: float | None
    sex: Sex | None
    age: float | None
    tape_cm: dict[str, float]


class Index(_Model):
    """A value that is derived from measurements, with its 90% interval."""

    value: float
    low: float | None
    high: float | None


class Recommendation(_Model):
    """The size of one garment."""

    size: str | None
    """Null if there is none; `notes` then give the cause."""
    probability: float | None
    runner_up: str | None
    probabilities: dict[str, float]
    decided_by: list[str]
    notes: list[str]
    quantity: int
    """0 if the garment does not apply to the person."""


class Result(_Model):
    """`Result.to_dict()`. Later releases may add keys within this version of the API."""

    status: Status
    message: str
    flags: list[Flag]
    basis: Basis | None
    """What the estimates rest on."""
    person: Person | None
    measurements: dict[str, Measurement]
    indices: dict[str, Index]
    size: str | None
    size_probability: float | None
    size_runner_up: str | None
    sizes: dict[str, Recommendation]
    """By garment."""
    method: str
    model: str
    model_digest: str
    segmenter: str
    version: str


class Health(_Model):
    status: Literal["ok"]
    version: str
    garments: list[str]
    """Of the server's charts."""


class Error(_Model):
    field: str | None
    """The field or header at fault, or null if the request as a whole is."""
    message: str


def build_error_response(
    status_code: int, field: str | None, message: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    # The message may quote a JSON string with a lone surrogate, which UTF-8 cannot encode.
    content = {"field": field, "message": message}
    content = {
        key: text and text.encode(errors="replace").decode() for key, text in content.items()
    }
    return JSONResponse(content, status_code, headers)
