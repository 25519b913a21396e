"""From a chart file to a sizer for each of its garments."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from pathlib import Path

from anthropometry.core.errors import InputError
from anthropometry.core.measurements import BASIC_MEASUREMENTS, GIRTHS
from anthropometry.io.tables.quantities import is_blank
from anthropometry.io.tables.sheets import read_sheets
from anthropometry.sizing.chart import Chart, Range
from anthropometry.sizing.lookup import ChartSizer
from anthropometry.sizing.reading.conventions import apply_trade_conventions
from anthropometry.sizing.reading.labels import parse_label
from anthropometry.sizing.reading.layout import ChartCell, read_entries
from anthropometry.sizing.reading.ranges import infer_custom_measurement, read_ranges
from anthropometry.sizing.reading.two_part import combine_charts, split_off_lengths
from anthropometry.sizing.reading.validation import check_chart
from anthropometry.sizing.sizer import format_name, normalise_garment_name

MAX_CHART_CELLS = 50_000
MAX_SIZES = 500
# A parse error in any other column only drops that column: a sleeve may be a short sleeve.
_STRICT_MEASUREMENTS = frozenset({"height", *BASIC_MEASUREMENTS, *GIRTHS})


def read_chart_file(path: Path, labels: str | None = None) -> list[ChartSizer]:
    """Read a chart as a brand prints it.

    Parameters
    ----------
    path : Path
        A CSV or XLSX file.
    labels : str, optional
        Which column names the sizes, such as `US`, in the tables that have it.

    Returns
    -------
    list of ChartSizer
        One for each garment.

    Raises
    ------
    InputError
        Naming the cell, if the chart is not of bodies or contradicts itself.
    """
    sheets = read_sheets(path)
    rows = [row for sheet in sheets for row in sheet.rows if row]
    if len(rows) * max(map(len, rows), default=0) > MAX_CHART_CELLS:
        raise InputError(f"{path} is over a size chart's limit of {MAX_CHART_CELLS:,} cells.")
    entries = [
        replace(entry, measurement=entry.measurement or infer_custom_measurement(entry))
        for entry in read_entries(sheets, labels)
    ]
    measurement_entries = [entry for entry in entries if entry.measurement]
    if all(is_blank(entry.cell.text) for entry in measurement_entries):
        raise InputError(
            f"{path} is not a size chart that can be read. It needs the sizes along one edge, and "
            "body measurements such as Chest (cm), Waist or Inside leg along the other."
        )
    # Titles name garments only where one sex has tables under several of them.
    sex_titles = {(entry.context.sex, entry.context.title) for entry in measurement_entries}
    by_title = len(sex_titles) > len({sex for sex, _ in sex_titles})

    def get_garment_name(entry: ChartCell) -> str:
        context = entry.context
        return normalise_garment_name(
            context.garment or (context.title if by_title else "") or path.stem
        )

    # The file name gives the sex only if the file's content specifies none.
    has_no_sex = not any(entry.context.sex or entry.context.unisex for entry in entries)
    sex = parse_label(path.stem).sex if has_no_sex else None
    return [
        _build_sizer(name, group, sex)
        for name, group in _group_entries(entries, get_garment_name).items()
    ]


def _build_sizer(garment: str, entries: list[ChartCell], default_sex: str | None) -> ChartSizer:
    filled = [entry for entry in entries if not is_blank(entry.cell.text)]
    if not any(entry.measurement for entry in filled):
        raise entries[0].cell.build_error(f"The {garment} has no body measurement that we know.")
    by_sex = _group_entries(
        (entry for entry in entries if entry.measurement),
        lambda entry: entry.context.sex or default_sex,
    )
    charts, unparsed = {}, []
    for sex, group in by_sex.items():
        if group := _trim_empty_edges(group):
            charts[sex], skipped = _build_chart(
                group, format_name(f"{garment} {group[0].context.title}"), sex
            )
            unparsed += skipped
    label_headings = max((entry.label_headings for entry in filled), key=len)
    parsed_headings = {entry.heading for entry in filled if entry.measurement}
    unused = (
        entry.heading
        for entry in filled
        if entry.heading not in {*parsed_headings, *label_headings, ""}
    )
    return ChartSizer(
        garment, charts, _deduplicate_texts(unused), _deduplicate_texts(unparsed), label_headings
    )


def _build_chart(entries: list[ChartCell], name: str, sex: str | None) -> tuple[Chart, list[str]]:
    """Build one sex's chart, and return it with the headings that could not be parsed."""
    girths, lengths = split_off_lengths(entries)
    chart = _parse_table(girths)
    if lengths:
        chart = combine_charts(chart, _parse_table(lengths))
    _check_size_count(chart.sizes, entries)
    unparsed = [entry.heading for entry in entries if entry.measurement not in chart.measurements]
    headings = {str(entry.measurement): entry.heading for entry in entries}
    return apply_trade_conventions(chart, name, sex, headings), unparsed


def _trim_empty_edges(entries: list[ChartCell]) -> list[ChartCell]:
    """Drop wholly empty headings, and wholly empty sizes at either end of each table."""
    trimmed = []
    for table in _group_entries(entries, lambda entry: entry.table_location).values():
        if filled_indices := [
            index for index, entry in enumerate(table) if not is_blank(entry.cell.text)
        ]:
            sizes = {entry.size for entry in table[filled_indices[0] : filled_indices[-1] + 1]}
            headings = {table[index].heading for index in filled_indices}
            trimmed += [
                entry for entry in table if entry.size in sizes and entry.heading in headings
            ]
    return trimmed


def _parse_table(entries: list[ChartCell]) -> Chart:
    sizes = _deduplicate_texts(entry.size for entry in entries)
    _check_size_count(sizes, entries)
    ranges, units, errors = {}, {}, []
    for name, group in _group_entries(entries, lambda entry: str(entry.measurement)).items():
        try:
            ranges[name], units[name] = _parse_column(name, group, entries)
        except InputError as error:
            if name in _STRICT_MEASUREMENTS:
                raise
            errors.append(error)
    if not ranges:
        raise errors[0]
    chart = Chart({size: {name: ranges[name][size] for name in ranges} for size in sizes}, units)
    check_chart(chart, {(entry.size, entry.measurement): entry.cell for entry in reversed(entries)})
    return chart


def _parse_column(
    name: str, column_entries: list[ChartCell], entries: list[ChartCell]
) -> tuple[dict[str, Range], str]:
    ranges, unit = read_ranges(name, column_entries)
    if missing := next((entry for entry in entries if entry.size not in ranges), None):
        raise missing.cell.build_error(
            f"Size {missing.size} has no {format_name(name)}, but others do."
        )
    return ranges, unit


def _check_size_count(sizes: Iterable[str], entries: list[ChartCell]) -> None:
    if len(list(sizes)) > MAX_SIZES:
        raise entries[-1].cell.build_error(f"A chart may have at most {MAX_SIZES} sizes.")


def _deduplicate_texts(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))


def _group_entries[Key: Hashable](
    entries: Iterable[ChartCell], key: Callable[[ChartCell], Key]
) -> dict[Key, list[ChartCell]]:
    groups: dict[Key, list[ChartCell]] = {}
    for entry in entries:
        groups.setdefault(key(entry), []).append(entry)
    return groups
