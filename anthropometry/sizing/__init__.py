"""From measurements to garment sizes, by a size chart or by a random forest."""

lazy from anthropometry.sizing.experiment import compare_classifiers
lazy from anthropometry.sizing.five_sizes import FIVE_SIZES, LIMITS_CM, five_size_index
lazy from anthropometry.sizing.inputs import SizingInput
lazy from anthropometry.sizing.loading import load_sizers
lazy from anthropometry.sizing.rows import add_sizes, get_sizer_column, recommend_sizes, size_row
lazy from anthropometry.sizing.selection import WrapperSelector
lazy from anthropometry.sizing.sizer import OFF_CHART, Sizer

__all__ = [
    "FIVE_SIZES",
    "LIMITS_CM",
    "OFF_CHART",
    "Sizer",
    "SizingInput",
    "WrapperSelector",
    "add_sizes",
    "compare_classifiers",
    "five_size_index",
    "get_sizer_column",
    "load_sizers",
    "recommend_sizes",
    "size_row",
]
