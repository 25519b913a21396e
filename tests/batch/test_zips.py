import os
import shutil
import signal
import subprocess
import sys
import tempfile
import zipfile

import pytest
from click.testing import CliRunner

import anthropometry
from anthropometry.commands import main
from anthropometry.io import archives
from anthropometry.pairing.matching import pair_source

ROSTER = {"roster.csv": "id,height\nZoë,170\n"}


@pytest.fixture(autouse=True)
def temporary_directory(tmp_path, monkeypatch):
    """The directory for temporary files, which every test must leave empty."""
    (directory := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(directory))
    yield directory
    assert not list(directory.iterdir())


def write_zip(directory, files, **options):
    with zipfile.ZipFile(directory / "photos.zip", "w", **options) as archive:
        for name, content in files.items() if isinstance(files, dict) else files:
            archive.writestr(name, content)
    return directory / "photos.zip"


def run_command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_a_zip_matches_its_directory_and_resumes(silhouette_directory, tmp_path):
    archive = shutil.make_archive(tmp_path / "Sent", "zip", tmp_path, silhouette_directory.name)
    expected = run_command("measure", silhouette_directory)
    assert run_command("measure", archive).stdout == expected.stdout
    assert "4 unchanged" in run_command("measure", archive).stderr
    assert anthropometry.measure_folder(archive).equals(
        anthropometry.measure_folder(silhouette_directory)
    )
    assert run_command("segment", archive, "-o", tmp_path / "out").exit_code == 0
    assert len(list((tmp_path / "out").glob("p00*.png"))) == 8


def test_names_as_windows_and_macos_write_them(tmp_path):
    path = write_zip(tmp_path, ROSTER | {"front\\Zo#.jpg": "a", "side/Zoe##.jpg": "b"})
    content = path.read_bytes().replace(b"Zo#.", "Zoë.".encode("cp437"))
    path.write_bytes(content.replace(b"Zoe##.", "Zoe\u0308.".encode()))
    with pair_source(path) as pairing:
        assert [photo.read_text() for photo in pairing.records[0].photos] == ["a", "b"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_neither_of_two_photos_of_one_name_is_chosen(tmp_path):
    files = [*ROSTER.items(), ("Zoë_front.jpg", "a"), ("Zoë_front.jpg", "b")]
    with pair_source(write_zip(tmp_path, files)) as pairing:
        assert [flag.code for flag in pairing.records[0].flags] == ["duplicate_photo"]


def test_nothing_is_written_outside_the_temporary_directory(tmp_path, temporary_directory):
    link = zipfile.ZipInfo("link")
    link.external_attr = 0o120777 << 16
    files = [*ROSTER.items(), (str(tmp_path / "a.jpg"), "a"), (link, str(tmp_path))]
    with pair_source(write_zip(tmp_path, files)):
        assert not any(path.is_symlink() for path in temporary_directory.rglob("*"))
    result = run_command("measure", write_zip(tmp_path, ROSTER | {"../../b.jpg": "b"}))
    assert result.exit_code == 2 and "leads out" in result.stderr
    assert not list(tmp_path.rglob("*.jpg"))


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("MAX_ARCHIVE_FILES", "over 1 files"),
        ("MAX_UNPACKED_BYTES", "GB"),
        ("RATIO_EXEMPT_BYTES", "times its size"),
    ],
)
def test_limits(tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(archives, limit, 1)
    path = write_zip(tmp_path, ROSTER | {"a.jpg": bytes(10**6)}, compression=zipfile.ZIP_DEFLATED)
    with pytest.raises(anthropometry.InputError, match=cause):
        anthropometry.measure_folder(path)


def test_deep_directories_are_refused(tmp_path):
    result = run_command("measure", write_zip(tmp_path, ROSTER | {"a/" * 1500 + "b.jpg": "b"}))
    assert result.exit_code == 2 and "over 50 deep" in result.stderr


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp850", "Søren"), ("cp852", "Michał"), ("cp866", "Юля"), ("gbk", "张伟"), ("cp932", "花子")],
)
def test_names_in_a_windows_code_page(tmp_path, encoding, name):
    placeholder = "#" * len(name.encode(encoding))
    path = write_zip(tmp_path, {"roster.csv": f"id,height\n{name},170", f"{placeholder}.jpg": "a"})
    content = path.read_bytes().replace(f"{placeholder}.".encode(), f"{name}.".encode(encoding))
    path.write_bytes(content)
    with pair_source(path) as pairing:
        assert pairing.records[0].labels[0] == f"{name}.jpg"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows terminates without a signal")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_termination_signal_leaves_no_photo(tmp_path, temporary_directory, name):
    program = f"""
import pathlib, signal, sys
from anthropometry.io.archives import open_as_directory
signal.signal(signal.{name}, signal.SIG_DFL)  # the tests may run under nohup
with open_as_directory(pathlib.Path(sys.argv[1])):
    signal.raise_signal(signal.{name})
"""
    arguments = [sys.executable, "-c", program, write_zip(tmp_path, ROSTER)]
    process = subprocess.run(arguments, env=os.environ | {"TMPDIR": str(temporary_directory)})
    assert process.returncode == 128 + signal.Signals[name]


def test_errors_name_the_zip(tmp_path):
    path = write_zip(tmp_path, {"a.jpg": "a"})
    assert f"{path} has no roster.csv" in run_command("measure", path).stderr
    path.write_bytes(path.read_bytes()[:40])
    assert f"{path} is damaged" in run_command("measure", path).stderr
