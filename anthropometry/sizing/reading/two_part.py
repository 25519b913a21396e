"""Sizes such as 34 x 32 and 40 Long, from a table of girths and a table of lengths."""

from anthropometry.sizing.chart import COLLAR_MEASUREMENTS, Chart
from anthropometry.sizing.reading.labels import is_length_word
from anthropometry.sizing.reading.layout import ChartCell
from anthropometry.sizing.sizer import is_girth


def split_off_lengths(entries: list[ChartCell]) -> tuple[list[ChartCell], list[ChartCell]]:
    """Split `entries` into girth tables and any length tables that have their own labels.

    A length table that repeats the girth table's labels is a continuation of it.
    """
    girth_tables = {entry.table_location for entry in entries if is_girth(str(entry.measurement))}
    girths = [entry for entry in entries if entry.table_location in girth_tables]
    lengths = [entry for entry in entries if entry.table_location not in girth_tables]
    is_continuation = {entry.size for entry in lengths} == {
        entry.size for entry in girths
    } and not any(is_length_word(entry.label_headings[0]) for entry in lengths)
    return (entries, []) if is_continuation or not girths else (girths, lengths)


def combine_charts(girths: Chart, lengths: Chart) -> Chart:
    """Return the chart of the Cartesian product of the sizes in `girths` and `lengths`."""
    is_collar = girths.primary_measurements[0] in COLLAR_MEASUREMENTS
    ranges_cm, base_labels = {}, {}
    for girth, girth_ranges in girths.ranges_cm.items():
        for length, length_ranges in lengths.ranges_cm.items():
            separator = " " if length[0].isalpha() else " / " if is_collar else " x "
            ranges_cm[girth + separator + length] = girth_ranges | length_ranges
            base_labels[girth + separator + length] = girth
    return Chart(ranges_cm, girths.units | lengths.units, base_labels=base_labels)
