"""FreeSewing and Valentina themselves draft patterns from our files."""

import os
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner

from anthropometry.body.population import sample_body
from anthropometry.body.tailor import measure_body
from anthropometry.commands import main
from anthropometry.core.measurements import MEASUREMENTS, get_column_name
from anthropometry.export.patterns import PATTERN_FORMATS
from anthropometry.export.programs import FREESEWING, VALENTINA
from anthropometry.io.tables.distribution_cells import read_distribution
from anthropometry.io.tables.results import read_rows
from anthropometry.io.tables.writing import write_rows

EXAMPLES = Path("/usr/share/doc/valentina/examples/collection")
ALL_NAMES = Path("/usr/share/valentina/tables/templates/template_all_measurements.vit")
needs_valentina = pytest.mark.skipif(not EXAMPLES.is_dir(), reason="Valentina is not installed")


@pytest.fixture(scope="module")
def measurement_table(tmp_path_factory):
    """The table of five women and five men, from the slimmest of 40 to the heaviest."""
    rng, rows = np.random.default_rng(1), []
    for sex in ("female", "male"):
        bodies = [sample_body(rng, held_out=True, sex=sex) for _ in range(40)]
        bodies.sort(key=lambda body: body.weight_kg / body.height_cm**2)
        for rank in (0, 10, 20, 30, 39):
            values = measure_body(bodies[rank]).measurements_cm
            metadata = {"id": f"{sex}{rank}", "sex": sex, "height_cm": bodies[rank].height_cm}
            rows.append(
                metadata
                | {get_column_name(name): round(value, 1) for name, value in values.items()}
            )
    table = tmp_path_factory.mktemp("tailored") / "people.csv"
    write_rows(rows, table)
    return table


def run_export(table, program, output_directory, *options):
    arguments = ["export", table, "--format", program, "-o", output_directory, *options]
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0 and "Missing" not in result.stderr, result.stderr
    return sorted(output_directory.glob(f"*{PATTERN_FORMATS[program].suffix}"))


def test_freesewing_drafts_eight_designs_for_ten_people(measurement_table, node, tmp_path):
    report = node("draft.js", *run_export(measurement_table, "freesewing", tmp_path))
    assert (report["draftCount"], report["failures"]) == (80, [])
    assert sorted(FREESEWING.formulas) == report["knownNames"] and len(report["knownNames"]) == 38


def test_freesewing_drafts_from_consistent_photo_measurements(silhouette_directory, node, tmp_path):
    CliRunner().invoke(
        main, ["measure", str(silhouette_directory), "-o", str(tmp_path / "results.csv")]
    )
    for row in read_rows(tmp_path / "results.csv"):
        cm = read_distribution(row).values_cm
        assert tuple(cm) == MEASUREMENTS
        assert cm["natural_waist"] <= cm["waist"] and cm["bicep"] <= cm["full_bicep"]
        assert cm["waist_height"] <= cm["natural_waist_height"] < cm["underbust_height"]
        nape_to_wrist = cm["across_shoulder"] / 2 + cm["arm_length"]
        assert cm["sleeve_length"] == pytest.approx(nape_to_wrist, abs=1.5)
    report = node("draft.js", *run_export(tmp_path / "results.csv", "freesewing", tmp_path / "out"))
    assert (report["draftCount"], report["failures"]) == (32, [])


@needs_valentina
@pytest.mark.parametrize(
    ("block", "people"),
    [
        ("MensShirtBlock.val", slice(None)),
        ("MaleShirt/MaleShirt.val", slice(7, 8)),  # which Seamly2D ships as `male_shirt`
        ("Moulage_0.5_armhole_neckline.val", slice(5)),
        ("Trousers/Trousers.val", slice(7, 8)),  # which Valentina takes six seconds to draft
    ],
)
def test_valentina_drafts_its_blocks(measurement_table, tmp_path, block, people):
    def draft_pattern(file):
        environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path)}
        command = ["valentina", "--test", "--mfile", file, pattern]
        return subprocess.run(command, env=environment, capture_output=True, timeout=300).returncode

    pattern = shutil.copy(EXAMPLES / block, tmp_path)
    files = run_export(measurement_table, "valentina", tmp_path, "--units", "in")[people]
    assert [draft_pattern(file) for file in files] == [0] * len(files)
    files[0].write_bytes(PATTERN_FORMATS["valentina"].encode({"id": "few", "chest_cm": 98.0}))
    assert draft_pattern(files[0]) != 0


@needs_valentina
def test_valentina_names_match_its_template():
    names = {m.get("name") for m in ElementTree.parse(ALL_NAMES).iter("m")}
    assert set(VALENTINA.extra_names) == {name for name in names if not name.endswith("_angle")}
    assert VALENTINA.required_inputs.keys() <= names
