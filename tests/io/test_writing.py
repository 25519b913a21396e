import errno
import sys
from pathlib import Path, PureWindowsPath

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anthropometry.core.capture import Person
from anthropometry.core.distribution import Marginal, MeasurementDistribution
from anthropometry.core.errors import InputError
from anthropometry.core.result import Result
from anthropometry.io.atomic import replace_atomically
from anthropometry.io.outputs import write_output
from anthropometry.io.tables.results import build_result_row, read_rows
from anthropometry.io.tables.text import escape_formula, to_safe_filename, unescape_formula
from anthropometry.io.tables.writing import check_table_output, to_csv_bytes, write_rows

IDS = ["007", "=1+1", "'=1+1", "-x", "@a", "<script>", "../x", 'a,"b"; c', "李 Zoë", "NA", "1e5"]
RESULT = Result(
    Person(171.0, 70.5, "male"),
    MeasurementDistribution({"chest": Marginal.from_interval(94.04, 90.3, 98.1)}),
)
ROWS = [build_result_row(identifier, RESULT) for identifier in IDS]


def list_files(directory):
    return sorted(file.name for file in directory.iterdir() if file.is_file())


@pytest.mark.parametrize("units", ["cm", "in"])
@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".json"])
def test_our_output_reads_back_exactly(tmp_path, suffix, units):
    write_rows(ROWS, tmp_path / f"results{suffix}", units)
    assert read_rows(tmp_path / f"results{suffix}") == ROWS


def test_kept_columns_stay_as_typed_in_inches(tmp_path):
    kept = [{"Signed in": "yes", "sleeve_cm": "61"}, {"Signed in": "", "sleeve_cm": ""}]
    write_rows([build_result_row("a", RESULT, values) for values in kept], tmp_path / "r.csv", "in")
    rows = read_rows(tmp_path / "r.csv")
    assert [(row["Signed in"], row["sleeve_cm"]) for row in rows] == [("yes", 61), (None, None)]


def test_text_is_never_a_formula_and_numbers_are_never_escaped(tmp_path):
    rows = [{"id": "=1+1", "bias_cm": -1.5}]
    assert to_csv_bytes(rows).decode("utf-8-sig").split() == ["id,bias_cm", "'=1+1,-1.5"]
    write_rows(rows, tmp_path / "r.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "r.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1", "s"), (-1.5, "n")]


@given(st.text("'=+-@\ta1") | st.text())
def test_escaping_is_reversible(text):
    assert unescape_formula(escape_formula(text)) == text
    assert not escape_formula(text).startswith(("=", "@", "\t"))


@given(st.sets(st.text("./\\:a ") | st.text() | st.sampled_from(["CON", "nul.x", "李" * 300])))
def test_ids_get_distinct_plain_file_names(ids):
    names = {to_safe_filename(identifier) for identifier in ids}
    assert len(names) == len(ids)
    for name in names:
        assert PureWindowsPath(name).name == name and name[0] not in ".-"
        assert name.split(".")[0].lower() not in ("con", "nul") and len(name.encode()) < 220


def test_an_input_is_rejected_as_output_under_any_path(tmp_path):
    roster = tmp_path / "roster.csv"
    roster.write_text("id")
    (tmp_path / "sub").mkdir()
    with pytest.raises(InputError, match="is an input"):
        check_table_output(tmp_path / "sub" / ".." / "roster.csv", [None, roster])
    with pytest.raises(InputError, match="must end in"):
        check_table_output(tmp_path / "results.txt")


def test_only_an_edited_output_is_backed_up(tmp_path):
    path = tmp_path / "results.csv"
    write_rows(ROWS[:1], path)
    write_rows(ROWS[:2], path)
    assert list_files(tmp_path) == ["results.csv"]
    for edit in ("first edit", "second edit"):
        path.write_text(edit)
        write_rows(ROWS, path)
    assert (tmp_path / "results.backup-1.csv").read_text() == "first edit"
    assert (tmp_path / "results.backup-2.csv").read_text() == "second edit"
    assert read_rows(path) == ROWS


def test_an_output_that_excel_holds_open_loses_nothing(tmp_path, monkeypatch, caplog):
    path = tmp_path / "results.xlsx"
    write_rows(ROWS[:1], path)
    replace = Path.replace

    def replace_locked_file(temporary_path, target):
        if target == path:
            raise PermissionError(errno.EACCES, "The file is in use by another process")
        return replace(temporary_path, target)

    monkeypatch.setattr(Path, "replace", replace_locked_file)
    write_rows(ROWS, path)
    assert read_rows(path) == ROWS[:1]
    assert read_rows(tmp_path / "results.new-1.xlsx") == ROWS
    assert "results.new-1.xlsx" in caplog.text


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "results.csv"
    write_rows(ROWS, path)
    with pytest.raises(OSError, match="No space"), write_output(path) as temporary_path:
        temporary_path.write_text("half a ro")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert read_rows(path) == ROWS
    assert list_files(tmp_path) == ["results.csv"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
@pytest.mark.parametrize("writing", [write_output, replace_atomically])
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_rewriting_keeps_the_mode_and_goes_through_a_link(tmp_path, writing, mode):
    (target := tmp_path / "safe" / "kept.csv").parent.mkdir()
    target.write_text("old")
    target.chmod(mode)
    (link := tmp_path / "results.csv").symlink_to("safe/kept.csv")
    with writing(link) as temporary_path:
        temporary_path.write_text("new")
        assert temporary_path.stat().st_mode & 0o777 == 0o600
    assert link.is_symlink() and target.read_text() == "new"
    assert {file.stat().st_mode & 0o777 for file in target.parent.glob("*.csv")} == {mode}
