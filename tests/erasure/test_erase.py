import json
import shutil

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner

from anthropometry.commands import main
from anthropometry.core.capture import Capture, Person
from anthropometry.erasure import erase_person
from anthropometry.io import read_rows
from anthropometry.web.collection import Collection, Identity
from anthropometry.web.team import Team, read_members


def run_command(*arguments, answer=None):
    return CliRunner().invoke(main, list(map(str, arguments)), answer, catch_exceptions=False)


def read_files(directory):
    files = (path for path in directory.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in files}


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)


def find_traces(directory, text):
    files = read_files(directory).items()
    return [name for name, content in files if text.encode() in name.encode() + content]


def save_person(directory, name, shade, height_cm=170, **identity_options):
    captures = {"front": Capture(np.full((8, 8, 3), shade, np.uint8), (8, 8))}
    identity = Identity(name, **identity_options)
    return Collection(directory).save_person(identity, Person(height_cm), captures)


def test_a_measured_person_leaves_no_trace_and_the_rerun_keeps_no_copy(
    silhouette_directory, tmp_path
):
    directory, results = silhouette_directory, tmp_path / "out" / "results.csv"
    run_command("measure", directory, "-o", directory / "r.json", "--report", directory / "report")
    arguments = ("measure", directory, "-o", results, "--report", results.parent)
    run_command(*arguments)
    run_command("export", results, "--format", "valentina", "-o", directory / "patterns")
    write_files(directory, {"p002/retake/IMG_1.jpg": "", "p002_front.hint.png": ""})
    before = read_files(directory)

    declined = run_command("erase", directory, "P002", answer="n\n")
    assert declined.exit_code == 1 and read_files(directory) == before
    assert "p002_front.hint.png" in declined.stdout and "roster.csv: row 3" in declined.stdout

    erased = run_command("erase", directory, "P002", answer="y\n")
    assert erased.exit_code == 0 and f"{results}: needs rewriting" in erased.stdout
    assert find_traces(directory, "p002") == [] and not (directory / "p002").exists()
    after = read_files(directory)
    assert all(after[name] == before[name] for name in before if "p003" in name)
    assert sum(name.endswith(".jpg") for name in after) == 6
    assert [row["id"] for row in read_rows(directory / "r.json")] == ["p001", "p003", "p004"]

    assert "3 unchanged" in run_command(*arguments).stderr
    assert find_traces(results.parent, "p002") == []
    assert len(list(results.parent.rglob("*.jpg"))) == 6
    assert run_command("erase", directory, "p002", "--yes").exit_code == 2


@pytest.mark.parametrize("identifier", ["Samuel", "Sma"])
def test_former_names_are_erased_but_not_whoever_has_one_now(tmp_path, identifier):
    save_person(tmp_path, "Sma", 1)
    save_person(tmp_path, "Sma", 2, 171, replaces_id="Sma")
    save_person(tmp_path, "Sam", 2, 172, replaces_id="Sma")
    save_person(tmp_path, "Samuel", 3, 173, previous_id="Sam", replaces_id="Sam")
    save_person(tmp_path, "Sam", 4, 180)
    save_person(tmp_path, "Sam", 5, 181, replaces_id="Sam")
    assert save_person(tmp_path, "Samuel", 6, 190, is_new=True) == "Samuel-2"
    write_files(
        tmp_path, {f".anthropometry/people/{id_}.json": "{}" for id_ in ("sma", "samuel-2")}
    )
    erase_person(tmp_path, identifier)
    people = [(row["id"], row["height_cm"]) for row in read_rows(tmp_path / "roster.csv")]
    assert people == [("Sam", 181), ("Samuel-2", 190)]
    [backup] = (tmp_path / ".anthropometry" / "replaced").iterdir()
    assert read_rows(backup / "roster.csv")[0]["height_cm"] == 180
    assert {name for name in read_files(tmp_path) if "replaced" not in name} == {
        *("roster.csv", "Sam_front_2.png", "Samuel-2_front.png"),
        ".anthropometry/people/samuel-2.json",
    }


def test_a_copy_that_release_0_2_0_left_under_a_former_name(tmp_path):
    save_person(tmp_path, "Sam", 1, 172)
    copies = {
        "Sma.a1b2/roster.csv": "id,height\nSma,172",
        "Jo.c3d4/roster.csv": "id,height\nJo,160",
    }
    write_files(replaced := tmp_path / ".anthropometry" / "replaced", copies)
    plan = erase_person(tmp_path, "Sam")
    assert list(replaced.iterdir()) == list(plan.remaining) == [replaced / "Jo.c3d4"]


def test_a_directory_of_release_0_1_0_does_not_restore_the_row(request, tmp_path):
    source = request.path.parent.parent / "web" / "saved_by_0_1_0"
    directory = shutil.copytree(source, tmp_path / "saved")
    erase_person(directory, "zoë")
    Collection(directory)
    assert [row["id"] for row in read_rows(directory / "roster.csv")] == ["Zoë-2", "=007"]
    assert sorted(path.name[:5] for path in directory.glob("Zo*")) == ["Zoë-2"] * 2


def test_a_running_server_does_not_restore_a_note(tmp_path):
    write_files(tmp_path, {"team.csv": "id\na\nb\n"})
    collection = Collection(tmp_path / "saved")
    team = Team(read_members(tmp_path / "team.csv"), collection.state_directory)
    first_token, second_token = team.members
    team.record_attempt(first_token, "Too dark.")
    erase_person(collection.directory, "a")
    team.record_attempt(second_token, "Blurred.")
    state = json.loads((collection.state_directory / "team.json").read_bytes())
    assert state["turned_away"] == {second_token: "Blurred."}


def test_namesakes_shared_photos_and_other_directories_are_named_and_kept(tmp_path):
    kept = {
        "IMG_1 - Ann Lee.jpg": "",
        "both.jpg": "",
        "17_front.jpg": "",
        "b/7.jpg": "",
        "other.csv": "id,height,front\n7,190,b/7.jpg\n",
        ".anthropometry/people-other.csv/7.json": "{}",
        "june/roster.csv": "id,height\n7,170\n",
        "june/7_front.jpg": "",
    }
    roster = "id,name,height,person,front,side\n7,Ann Lee,170,Ann,../7.jpg,both.jpg\n"
    others = "17,Ann Lee,160,,,both.jpg\n"
    own = {"roster.csv": f"{roster}8,,170,Ann,,\n{others}", "8/IMG_2.MOV": "", "._7_side.jpg": ""}
    write_files(directory := tmp_path / "photos", kept | own | {"../7.jpg": ""})
    plan = erase_person(directory, "7")
    assert set(read_files(directory)) == {*kept, "roster.csv"} and (tmp_path / "7.jpg").exists()
    assert (directory / "roster.csv").read_text().partition("\n")[2] == others
    names = {path.name for path in plan.remaining}
    assert names == {"IMG_1 - Ann Lee.jpg", "both.jpg", "other.csv", "june", "7.jpg"}


def test_a_forms_uploads_are_found_by_a_roster_of_another_name(tmp_path):
    roster = "id,name,height,side\n1,Ann Lee,170,https://example.com/x.jpg\n2,Bo Li,180,\n"
    photos = dict.fromkeys(["IMG_1 - Ann Lee.jpg", "x.jpg", "IMG_2 - Bo Li.jpg"], "")
    write_files(tmp_path, {"responses.csv": roster} | photos)
    erase_person(tmp_path, "1")
    assert set(read_files(tmp_path)) == {"responses.csv", "IMG_2 - Bo Li.jpg"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_rest_of_a_roster_is_unchanged(tmp_path, encoding):
    start, end = 'Staff\r\nNo;Height;Note\r\n1;1,70;"a\r\nb"\r\n', "3;180;Müller\r\n"
    write_files(tmp_path, {"roster.csv": f'{start}2;175;"c\r\nd"\r\n{end}'.encode(encoding)})
    erase_person(tmp_path, "2", id_column="No")
    assert (tmp_path / "roster.csv").read_bytes() == (start + end).encode(encoding)


def test_a_workbook_loses_the_row_unless_it_has_formulas_or_is_open(tmp_path):
    workbook = openpyxl.Workbook()
    for sheet, ids in ((workbook.active, "ab"), (workbook.create_sheet("Women"), "cd")):
        for row in (["id", "height"], *([id_, 170] for id_ in ids)):
            sheet.append(row)
    workbook.save(roster := tmp_path / "roster.xlsx")
    write_files(tmp_path, {"c.jpg": "", "~$roster.xlsx": ""})
    assert run_command("erase", tmp_path, "c", "--yes").exit_code == 2
    assert (tmp_path / "c.jpg").exists()
    (tmp_path / "~$roster.xlsx").unlink()
    assert run_command("erase", tmp_path, "c", "--yes").exit_code == 0
    assert [row["id"] for row in read_rows(roster)] == ["a", "b", "d"]

    workbook.active["D2"] = "=B2/100"
    workbook.save(roster)
    result = run_command("erase", tmp_path, "d", "--yes")
    assert result.exit_code == 1 and "Delete row 3 of Women" in result.stdout
