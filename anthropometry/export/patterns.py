"""One person's measurements, in the files that pattern-making programs open."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from xml.etree import ElementTree

from anthropometry.core.measurements import CM_PER_INCH, MEASUREMENTS, get_column_name
from anthropometry.core.result import BASIS_DESCRIPTIONS, NO_PHOTO_BASES, NO_PHOTO_CAUTION
from anthropometry.core.version import __version__
from anthropometry.export.programs import FREESEWING, VALENTINA, Translation, Vocabulary
from anthropometry.export.values import validate_values
from anthropometry.io.tables.results import Row
from anthropometry.io.tables.text import clean_text
from anthropometry.sizing.inputs import SizingInput


@dataclass(frozen=True)
class Client:
    """One person's measurements under a pattern program's names."""

    row: Row
    translation: Translation
    missing: tuple[str, ...]  # the program's names that a full row would have given
    warnings: tuple[str, ...]  # the reason for each omitted value

    @property
    def values(self) -> dict[str, float]:
        return self.translation.values

    @property
    def notes(self) -> str:
        row, notes = self.row, [f"Exported by anthropometry {__version__}."]
        if (basis := row.get("basis")) in BASIS_DESCRIPTIONS:
            notes.append(f"Estimated from {BASIS_DESCRIPTIONS[basis]}.")
        if basis in NO_PHOTO_BASES:
            notes.append(NO_PHOTO_CAUTION)
        if row.get("status") in ("review", "failed"):
            notes.append(f"Status: {row['status']}. Check with a tape before cutting.")
        if taped := [name for name in MEASUREMENTS if row.get(get_column_name(name, "tape"))]:
            notes.append(f"By tape: {', '.join(taped)}.")
        if derived := self.translation.derived:
            errors = (f"{name} +/-{entry.half_width:.1f} cm" for name, entry in derived.items())
            notes.append(f"Derived from other measurements (90% intervals): {', '.join(errors)}.")
        notes += [*self.warnings, row.get("message") or ""]
        if self.missing:
            notes.append(f"Missing: {', '.join(self.missing)}.")
        return " ".join(filter(None, notes))


@dataclass(frozen=True)
class PatternFormat:
    title: str
    suffix: str
    vocabulary: Vocabulary
    write: Callable[[Client, str], bytes]

    def build_client(self, row: Row, row_warnings: Sequence[str] = ()) -> Client:
        validated = validate_values(SizingInput.from_row(row))
        translation = self.vocabulary.translate(validated.marginals)
        missing = tuple(n for n in self.vocabulary.required_inputs if n not in translation.values)
        warnings = (*row_warnings, *validated.warnings.values(), *translation.warnings)
        return Client(row, translation, missing, warnings)

    def encode(self, row: Row, units: str = "cm") -> bytes:
        """Encode `row`, whose values are in cm, as a file with the display `units` `cm` or `in`."""
        return self.write(self.build_client(row), units)


def _encode_tape_xml(root_tag: str, version: str, client: Client, units: str) -> bytes:
    """Encode the XML schema that Valentina and Seamly2D share, whose element order is fixed."""
    root, inches = ElementTree.Element(root_tag), units == "in"
    # 998 is "no pattern-making system", and 1800-01-01 is how both programs write "no birth date".
    header = {"version": version, "read-only": "false", "notes": client.notes}
    _add_text_elements(root, header | {"unit": "inch" if inches else "cm", "pm_system": "998"})
    _add_text_elements(
        ElementTree.SubElement(root, "personal"),
        {
            "family-name": "",
            "given-name": client.row["id"],
            "birth-date": "1800-01-01",
            "gender": client.row.get("sex") or "unknown",
            "email": "",
        },
    )
    body = ElementTree.SubElement(root, "body-measurements")
    for name, cm in client.values.items():
        value = f"{round(cm / CM_PER_INCH, 3):g}" if inches else f"{cm:.1f}"
        ElementTree.SubElement(body, "m", name=name, value=value)
    ElementTree.indent(root, "    ")
    return ElementTree.tostring(root, encoding="UTF-8", xml_declaration=True) + b"\n"


def _add_text_elements(parent: ElementTree.Element, texts: dict[str, str]) -> None:
    for tag, text in texts.items():
        ElementTree.SubElement(parent, tag).text = clean_text(text)


def _encode_freesewing_json(client: Client, units: str) -> bytes:
    """Encode FreeSewing's JSON, which stores mm and degrees and shows inches if `imperial`."""
    measurements = {
        name: round(value, 1) if name == "shoulderSlope" else round(10 * value)
        for name, value in client.values.items()
    }
    metadata = {"name": client.row["id"], "notes": client.notes, "imperial": units == "in"}
    # Escaped to ASCII, since FreeSewing's importer reads the bytes as Latin-1.
    return json.dumps(metadata | {"measies": measurements}, indent=2).encode("ascii") + b"\n"


PATTERN_FORMATS = {
    "valentina": PatternFormat(
        "Valentina", ".vit", VALENTINA, partial(_encode_tape_xml, "vit", "0.3.3")
    ),
    "seamly": PatternFormat(
        "Seamly2D", ".smis", VALENTINA, partial(_encode_tape_xml, "smis", "0.3.4")
    ),
    "freesewing": PatternFormat("FreeSewing", ".json", FREESEWING, _encode_freesewing_json),
}
