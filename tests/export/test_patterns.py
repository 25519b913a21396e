import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from anthropometry.commands import main
from anthropometry.core.measurements import DEFINITIONS, get_column_name
from anthropometry.export.patterns import PATTERN_FORMATS

ROW = {get_column_name(name): float(entry.typical) for name, entry in DEFINITIONS.items()} | {
    "id": "Zoë <b> & \x01",
    "sex": "female",
    "height_cm": 170.0,
    "hip_cm": 101.26,
    "chest_tape_cm": 92.0,
    "status": "review",
    "message": "Loose clothes.",
}


@pytest.mark.parametrize(
    ("program", "tag", "version"), [("valentina", "vit", "0.3.3"), ("seamly", "smis", "0.3.4")]
)
def test_xml_follows_the_schemas_order(program, tag, version):
    root = ElementTree.fromstring(PATTERN_FORMATS[program].encode(ROW))
    assert (root.tag, root.findtext("version")) == (tag, version)
    order = "version read-only notes unit pm_system personal body-measurements"
    assert [child.tag for child in root] == order.split()
    assert root.findtext("personal/given-name") == "Zoë <b> &"
    assert "Loose clothes." in root.findtext("notes")
    values = {m.get("name"): m.get("value") for m in root.iter("m")}
    assert (values["height"], values["hip_circ"], values["bust_circ"]) == ("170.0", "101.3", "92.0")
    assert len(values) == 53
    assert (values["height_waist_side_to_hip"], values["neck_side_to_waist_f"]) == ("19.0", "46.0")


def test_freesewing_has_millimetres_and_calls_our_hip_the_seat():
    document = json.loads(PATTERN_FORMATS["freesewing"].encode(ROW).decode("ascii"))
    assert document["measies"]["seat"] == 1013
    assert document["measies"]["waist"] == 10 * ROW["natural_waist_cm"]
    assert (document["measies"]["waistToSeat"], document["measies"]["shoulderSlope"]) == (220, 22)
    assert "Loose clothes." in document["notes"]


@pytest.mark.skipif(not shutil.which("valentina-tape"), reason="Valentina is not installed")
def test_valentinas_checker_accepts_our_file_and_not_a_wrong_name(tmp_path):
    def run_checker(content):
        (tmp_path / "person.vit").write_bytes(content)
        environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path)}
        command = ["valentina-tape", "--test", tmp_path / "person.vit"]
        return subprocess.run(command, env=environment, capture_output=True, timeout=60).returncode

    content = PATTERN_FORMATS["valentina"].encode(ROW)
    assert run_checker(content) == 0
    assert run_checker(content.replace(b"bust_circ", b"chest")) != 0


def run_export(tmp_path, text, *options, program="seamly"):
    (tmp_path / "results.csv").write_text(text)
    arguments = [f"{tmp_path}/results.csv", "--format", program, "-o", f"{tmp_path}/out"]
    return CliRunner().invoke(main, ["export", *arguments, *options])


def read_xml_values(file):
    return {m.get("name"): float(m.get("value")) for m in ElementTree.parse(file).iter("m")}


def test_each_measured_person_gets_a_file_in_the_output_directory(tmp_path):
    result = run_export(
        tmp_path, "id,status,message,chest_in\n007,ok,,40\n../x,ok,,38\nb,failed,Blurred.,"
    )
    assert result.exit_code == 1
    assert "b: no file. Blurred." in result.stderr
    assert [path.parent.name for path in tmp_path.rglob("*.smis")] == ["out", "out"]
    assert read_xml_values(tmp_path / "out" / "007.smis") == {"bust_circ": 40}


def test_ids_with_the_same_filename_are_rejected(tmp_path):
    result = run_export(tmp_path, "id,chest_cm\nann,90\nAnn,99")
    assert result.exit_code == 2
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "unit", "chest"), [([], "inch", 40), (["--units", "cm"], "cm", 101.6)]
)
def test_a_table_in_inches_gives_files_in_inches(tmp_path, options, unit, chest):
    run_export(tmp_path, "id,Chest (in)\na,40", *options)
    assert ElementTree.parse(tmp_path / "out" / "a.smis").findtext("unit") == unit
    assert read_xml_values(tmp_path / "out" / "a.smis") == {"bust_circ": chest}
    run_export(tmp_path, "id,Chest (in)\na,40", *options, program="freesewing")
    document = json.loads((tmp_path / "out" / "a.json").read_bytes())
    assert (document["imperial"], document["measies"]) == (unit == "inch", {"chest": 1016})


def test_what_is_missing_is_named_with_our_column_for_it(tmp_path):
    result = run_export(
        tmp_path, "id,chest_cm,waist_cm,neck_cm\na,90,70,33\nb,99,80,", program="freesewing"
    )
    first_line, second_line, _ = result.stderr.splitlines()
    assert (
        first_line.startswith("Missing from 2 of 2") and "waist (our natural_waist)" in first_line
    )
    assert second_line == "Missing from 1 of 2 files: neck."
    assert (
        "Missing: head, underbust"
        in json.loads((tmp_path / "out" / "a.json").read_bytes())["notes"]
    )


def test_a_custom_column_is_exported_if_the_program_defines_it(tmp_path, caplog):
    table = "id,chest_cm,hand_circ_cm,waistToKnee (mm),belt_cm,foot_length\na,90,21,580,85,25"
    run_export(tmp_path, table)
    assert read_xml_values(tmp_path / "out" / "a.smis") == {"bust_circ": 90, "hand_circ": 21}
    assert "'foot_length' is not used" in caplog.text
    run_export(tmp_path, table, program="freesewing")
    measies = json.loads((tmp_path / "out" / "a.json").read_bytes())["measies"]
    assert measies == {"chest": 900, "waistToKnee": 580}
    run_export(tmp_path, table.upper(), program="freesewing")
    assert json.loads((tmp_path / "out" / "A.json").read_bytes())["measies"] == measies


def test_the_earlier_file_of_a_failed_row_is_marked_outdated(tmp_path):
    run_export(tmp_path, "id,status,chest_cm\na,ok,90")
    run_export(tmp_path, "id,status,chest_cm\na,failed,")
    assert [file.name for file in (tmp_path / "out").glob("*.smis")] == ["a.outdated-1.smis"]


RESULTS = "id,flags," + ",".join(
    get_column_name(name, end) for name in ("chest", "hip") for end in ("", "low", "high", "tape")
)


@pytest.mark.parametrize("row", ["tape_conflict,102.4,99,106,94", ",102.4,99,106,78.5"])
def test_a_tape_value_that_the_photos_contradict_is_left_out_and_named(tmp_path, row):
    result = run_export(tmp_path, f"{RESULTS}\na,{row},100,97,103,101")
    assert result.exit_code == 1 and "a: The chest is left out" in result.stderr
    assert read_xml_values(tmp_path / "out" / "a.smis") == {"hip_circ": 101}
    assert "the photos say 102.4" in ElementTree.parse(tmp_path / "out" / "a.smis").findtext(
        "notes"
    )


@pytest.mark.parametrize(
    "cells", ["chest_cm\na,100,38", "neck_cm\na,100,370", "shoulder_length_cm\na,100,5.5"]
)
def test_a_value_in_the_wrong_unit_reaches_no_file(tmp_path, cells):
    result = run_export(tmp_path, f"id,hip_cm,{cells}")
    assert result.exit_code and "look" in result.stderr
    assert all(read_xml_values(file) == {"hip_circ": 100} for file in tmp_path.rglob("*.smis"))


def read_measies(tmp_path, name="a"):
    return json.loads((tmp_path / "out" / f"{name}.json").read_bytes())["measies"]


def test_valentinas_natural_waist_is_at_the_navel_and_derived_values_state_their_error():
    root = ElementTree.fromstring(PATTERN_FORMATS["seamly"].encode(ROW))
    values = {m.get("name"): float(m.get("value")) for m in root.iter("m")}
    assert values["waist_natural_circ"] == ROW["abdomen_cm"] != ROW["natural_waist_cm"]
    assert 0.5 < values["waist_natural_arc_b"] / values["waist_natural_circ"] < 0.55
    assert 4 < values["hand_circ"] - values["arm_wrist_circ"] < 8
    assert 3 < values["arm_shoulder_tip_to_wrist_bent"] - values["arm_shoulder_tip_to_wrist"] < 7
    assert values["leg_ankle_high_circ"] < values["leg_ankle_circ"] < values["leg_ankle_diag_circ"]
    assert "(90% intervals): hand_circ +/-1.7 cm, arm_" in root.findtext("notes")


@pytest.mark.parametrize("header", ["hand_circ_cm", "Hand circ tape (cm)"])
def test_a_taped_value_overrides_a_derived_one(tmp_path, header):
    run_export(tmp_path, f"id,height_cm,wrist_cm,{header}\na,170,16,25\nb,170,16,")
    assert [read_xml_values(tmp_path / "out" / f"{n}.smis")["hand_circ"] for n in "ab"] == [25, 22]
    assert "Derived" not in ElementTree.parse(tmp_path / "out" / "a.smis").findtext("notes")


@pytest.mark.parametrize("program", PATTERN_FORMATS)
def test_the_notes_give_the_basis(program):
    photos, roster = (
        PATTERN_FORMATS[program].encode(ROW | {"basis": basis}) for basis in ("front", "roster")
    )
    assert b"from the front photo alone" in photos and b"only typical" not in photos
    assert b"with no photo" in roster and b"only typical" in roster


def test_dressmakers_headers_are_read_and_each_unused_column_is_named(tmp_path, caplog):
    headers = "Round neck (cm),around_biceps_cm,Pants inseam (cm),Around calf (cm),Dart (cm),Cuff"
    table = f"id,Phone,Notes,{headers}\na,0123456789,new,34,29,75,36,9,18"
    assert run_export(tmp_path, table, program="freesewing").exit_code == 0
    assert read_measies(tmp_path) == {"neck": 340, "biceps": 290, "inseam": 750}
    unused = re.findall(r"column '(.+)' is not used", caplog.text)
    assert unused == ["Around calf (cm)", "Dart (cm)", "Cuff"]


def test_a_smaller_chest_beside_a_bust_is_the_high_bust(tmp_path):
    table = "id,Bust (in),Chest (cm)\na,40,95\nb,,99\nc,35,"
    assert run_export(tmp_path, table, program="freesewing").exit_code == 0
    assert [read_measies(tmp_path, name) for name in "abc"] == [
        {"chest": 1016, "highBust": 950},
        {"chest": 990},
        {"chest": 889},
    ]
    result = run_export(tmp_path, "id,bust_cm,chest_cm\na,90,95", program="freesewing")
    assert result.exit_code == 1 and "chest of 95 cm is left out" in result.stderr
    assert read_measies(tmp_path) == {"chest": 900}


@pytest.mark.parametrize(
    ("header", "latest", "earlier"),
    [
        ("Date measured", "2025-01-02 00:00:00", "2024-12-30"),
        ("date", "13.02.2025", "28.01.2025"),
        ("date", "2 Feb 2025", "30 January 2025"),
        ("Visit", "10", "9"),
    ],
)
def test_the_latest_visit_is_exported(tmp_path, header, latest, earlier):
    result = run_export(tmp_path, f"id,{header},bust_cm\na,{latest},95\nb,,80\nA,{earlier},91")
    assert result.exit_code == 0
    values = {file.stem: read_xml_values(file) for file in tmp_path.rglob("*.smis")}
    assert values == {"a": {"bust_circ": 95}, "b": {"bust_circ": 80}}


@pytest.mark.parametrize(
    "dates", [("01/02/2025", "02/01/2025"), ("2025-01-02", "2025-01-02"), ("2025-01-02", "")]
)
def test_visits_in_no_certain_order_are_rejected(tmp_path, dates):
    result = run_export(tmp_path, "id,date,bust_cm\na,{},95\na,{},91".format(*dates))
    assert result.exit_code == 2 and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("waistToSeat (cm),waistToUpperLeg (cm)\na,90,28,22", r"ToSeat \(28.0 cm\) and waistToUpp"),
        ("crotch_length_cm,crotch_length_front_cm\na,90,60,65", "crossSeamFront .* and crossSeam "),
        ("underbust_height_cm,natural_waist_height_cm\na,90,99,105", "underbust_h"),
    ],
)
def test_lengths_that_no_body_has_together_are_named_and_left_out(tmp_path, cells, cause):
    result = run_export(tmp_path, f"id,chest_cm,{cells}", program="freesewing")
    assert result.exit_code == 1 and re.search(f"a: .*{cause}", result.stderr)
    assert read_measies(tmp_path).keys() - {"waistToFloor"} == {"chest"}
