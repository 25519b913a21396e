"""Each notebook runs alone, and each exercise's check tells its solution from wrong answers."""

import nbclient
import nbformat
import pytest

from anthropometry.exercises import check_answer
from notebooks.solutions.build_handouts import SOLUTION_PATHS, remove_solutions

# Exercise id -> a part of its solution, the typical mistake in its place, and the diagnosis.
MISTAKES = {
    "scale": ("height_cm / height_px", "height_px / height_cm", "inverted"),
    "coverage": (" & ", " | ", "Both bounds"),
    "hysteresis": (", structure=np.ones((3, 3))", "", "8-connectivity"),
    "closing": ("ndimage.binary_erosion(dilated, structure)", "dilated", "thicker"),
    "energy": ("in (0, 1)", "in (1,)", "vertical neighbours"),
    "matching": ("axis=2)", "axis=2) ** 2", "squared distance"),
    "rigid-transform": ("rotation @ source", "source", "Rotate the source's mean"),
    "registration": ("(source[source_indices]", "(moved[source_indices]", "original source"),
    "perimeter": ("np.pi / 2", "np.pi", "not semi-axes"),
    "regression": (", np.ones(len(widths))", "", "intercept"),
    "gini": (", weights=[len(labels) for labels in sides]", "", "Weight each side"),
    "wrapper": ("weights.get(name, 0) + accuracy", "accuracy", "not the last"),
    "size-probability": (" / norm.ppf(0.95)", "", "1.645"),
    "tape": ("points[ConvexHull(points).vertices]", "points", "concavity"),
    "procrustes": ("np.sign(np.linalg.det(u @ vt))", "1", "reflection"),
    "agreement": (", ddof=1", "", "sample standard deviation"),
    "conformal": ("[rank - 1]", "[rank]", "counts from 1"),
    "pitch": ("-focal_px", "focal_px", "sign is reversed"),
    "homography": ("cos, -sin], [0, sin,", "cos, sin], [0, -sin,", "wrong sign"),
    "conditioning": (" + noise_std**2", "", "noise variance"),
    "best-tape": ("reductions.argmax()", "covariance.diagonal().argmax()", "largest variance"),
    "bootstrap": ("resamples.mean(axis=1)", "differences", "single differences"),
    "ensemble": (".mean()", ".fillna(0).mean()", "not zero"),
}


def read_solution_and_handout(solution_path):
    paths = solution_path, solution_path.parent.parent / solution_path.name
    return [nbformat.read(path, as_version=4) for path in paths]


def build_trial_cell(answer_source, check_source, expected_error):
    cell = nbformat.v4.new_code_cell(f"{answer_source}\n{check_source}")
    cell.metadata.expected_error = expected_error
    return cell


@pytest.mark.parametrize("path", SOLUTION_PATHS, ids=lambda path: path.stem)
def test_solution_runs_alone_and_checks_reject_starters_and_mistakes(path, tmp_path, monkeypatch):
    """One kernel runs the solution, with each exercise's two wrong answers inserted before it."""
    solution, handout = read_solution_and_handout(path)
    cells, check_ids = [], []
    for index, cell in enumerate(solution.cells):
        if cell.metadata.get("nbgrader", {}).get("solution"):
            correct, wrong, diagnosis = MISTAKES[cell.metadata.nbgrader.grade_id]
            check = solution.cells[index + 1]
            starter, mistake = handout.cells[index].source, cell.source.replace(correct, wrong)
            cells.append(build_trial_cell(starter, check.source, "Replace this line"))
            cells.append(build_trial_cell(mistake, check.source, diagnosis))
            check_ids.append(check.id)
        cells.append(cell)
    assert len(check_ids) in (2, 3)
    solution.cells = cells
    monkeypatch.delenv("ANTHROPOMETRY_DATA", raising=False)
    client = nbclient.NotebookClient(solution, timeout=300, allow_errors=True)
    client.execute(cwd=tmp_path)
    for cell in cells:
        outputs = cell.get("outputs", [])
        errors = [f"{output.ename}: {output.evalue}" for output in outputs if "ename" in output]
        if "expected_error" in cell.metadata:
            assert errors and cell.metadata.expected_error in errors[0], cell.source
        else:
            assert not errors, cell.source
        assert cell.id not in check_ids or "Correct." in outputs[0].text
    assert "my_photos" in cells[-1].source and cells[-1].outputs
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("path", SOLUTION_PATHS, ids=lambda path: path.stem)
def test_handout_is_up_to_date_and_saved_with_its_pictures(path):
    solution, handout = read_solution_and_handout(path)
    expected, actual = (
        [(cell.source, cell.metadata) for cell in notebook.cells]
        for notebook in (remove_solutions(solution), handout)
    )
    assert actual == expected, "Run `make handouts`."
    outputs = [output for cell in handout.cells for output in cell.get("outputs", [])]
    assert "image/" in str(outputs)
    assert not [output for output in outputs if "ename" in output or output.get("name") == "stderr"]


def test_the_notebooks_stay_small():
    assert sum(path.stat().st_size for path in SOLUTION_PATHS[0].parents[1].rglob("*.ipynb")) < 5e6


@pytest.mark.parametrize(
    ("actual", "message"),
    [
        (None, "return statement"),
        (1, r"^Expected \[1, 1\]; got 1\.$"),
        ([1, float("nan")], r"^Expected"),
        ([[1], [1, 2]], r"^Expected"),
        ("text", r"^Expected"),
        ((2, 2.0001), r"^Doubled\. Expected"),
    ],
)
def test_check_answer_rejects_any_wrong_value_with_a_message(actual, message):
    with pytest.raises(AssertionError, match=message):
        check_answer(actual, [1, 1], ("Doubled.", [2, 2]))
