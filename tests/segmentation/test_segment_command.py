import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner

from anthropometry.commands import main
from anthropometry.segmentation.morphology import iou


def run_segment(*arguments):
    return CliRunner().invoke(main, ["segment", *map(str, arguments)])


@pytest.fixture
def photo_directory(tmp_path, front):
    (tmp_path / "photos" / "Zoë").mkdir(parents=True)
    PIL.Image.fromarray(front.image).save(tmp_path / "photos" / "a.png")
    return tmp_path / "photos"


def test_masks_keep_the_relative_name_and_the_upright_size(photo_directory, tmp_path, front):
    exif = PIL.Image.Exif()
    exif[274] = 6
    rotated = PIL.Image.fromarray(np.rot90(front.image)).resize((3200, 2400))
    rotated.save(photo_directory / "Zoë" / "b.1.JPG", exif=exif)
    assert run_segment(photo_directory, "-o", tmp_path / "out").exit_code == 0
    mask = np.asarray(PIL.Image.open(tmp_path / "out" / "Zoë" / "b.1.png"))
    assert mask.shape == (3200, 2400) and set(np.unique(mask)) == {0, 255}
    assert iou(mask[2::4, 2::4] > 0, front.mask) > 0.95


def test_one_bad_photo_does_not_stop_the_rest(photo_directory, tmp_path, front):
    (photo_directory / "broken.jpg").write_bytes(b"no picture")
    PIL.Image.fromarray(front.empty_room).save(photo_directory / "empty.jpg")
    result = run_segment(photo_directory, "-o", tmp_path / "out")
    assert result.exit_code == 1
    assert "broken.jpg" in result.stderr and "Nobody" in result.stderr
    assert sorted(path.name for path in (tmp_path / "out").glob("*.png")) == ["a.png", "empty.png"]


def test_a_photo_is_never_overwritten(photo_directory):
    original = (photo_directory / "a.png").read_bytes()
    assert run_segment(photo_directory, "-o", photo_directory).exit_code == 2
    assert run_segment(photo_directory / "a.png", "-o", photo_directory).exit_code == 2
    assert (photo_directory / "a.png").read_bytes() == original


def test_two_photos_may_not_share_a_mask(photo_directory, tmp_path):
    PIL.Image.open(photo_directory / "a.png").save(photo_directory / "a.jpg")
    result = run_segment(photo_directory, "-o", tmp_path / "out")
    assert result.exit_code == 2 and "Rename" in result.stderr


def test_masks_and_background_in_the_input_directory_are_skipped(photo_directory, front):
    PIL.Image.fromarray(front.empty_room).save(photo_directory / "room.jpg")
    for _ in range(2):
        assert (
            run_segment(
                photo_directory,
                "-o",
                photo_directory / "out",
                "--background",
                photo_directory / "room.jpg",
            ).exit_code
            == 0
        )
    assert [path.name for path in (photo_directory / "out").rglob("*.png")] == ["a.png"]
