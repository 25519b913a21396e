"""The output of `measure --check`: the parsed roster and its pairing, without measuring."""

from collections.abc import Iterator

from anthropometry.pairing.matching import Pairing
from anthropometry.pairing.record import SubjectRecord

_HEADINGS = ("id", "height", "weight", "sex", "front", "side", "note")


def format_pairing_lines(pairing: Pairing) -> Iterator[str]:
    """Yield an aligned table of records, then the unmatched photos, then the counts."""
    table = [_HEADINGS, *map(_format_cells, pairing.records)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        yield "  ".join(map(str.ljust, cells, widths, strict=True)).rstrip()
    yield from pairing.unmatched_messages
    usable_count = sum(record.is_usable for record in pairing.records)
    yield (
        f"{usable_count} ready, {len(pairing.records) - usable_count} with a problem; "
        f"photos of nobody: {len(pairing.unmatched_messages)}."
    )


def _format_cells(record: SubjectRecord) -> tuple[str, ...]:
    person = record.entry.person
    notes = [flag.message for flag in record.flags]
    if record.front and not record.side:
        notes.append("There is no side photo, so the intervals will be wider.")
    cells = (
        record.entry.id,
        person and f"{person.height_cm:g} cm",
        person and person.weight_kg and f"{person.weight_kg:.1f} kg",
        person and person.sex,
        *record.labels,
    )
    return (*(str(cell or "-") for cell in cells), " ".join(notes))
