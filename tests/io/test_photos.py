import io
import struct
import subprocess
import sys
import zlib
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from anthropometry.core.errors import CaptureError
from anthropometry.io.photos import build_capture_exif, read_photo

# Each corner has its own colour, so that any rotation or reflection is detected.
CORNERS = np.array([[(200, 40, 40), (40, 200, 40)], [(40, 40, 200), (220, 220, 90)]], np.uint8)
SCENE = cv2.resize(CORNERS, (96, 128), interpolation=cv2.INTER_LINEAR)
FIGURE = cv2.ellipse(np.zeros((320, 240), np.uint8), (120, 160), (40, 140), 0, 0, 360, 255, -1)


def compute_difference(first, second):
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation(tmp_path, suffix, orientation):
    stored = Image.fromarray(SCENE)
    stored.getexif()[ExifTags.Base.Orientation] = orientation
    stored.save(tmp_path / f"photo{suffix}", exif=stored.getexif())
    upright = ImageOps.exif_transpose(stored)
    capture = read_photo(tmp_path / f"photo{suffix}")
    assert capture.original_size_px == upright.size
    assert compute_difference(capture.image, np.asarray(upright)) < 3


def test_orientation_is_applied_despite_a_malformed_exif_tag():
    orientation = struct.pack(">HHIHH", ExifTags.Base.Orientation, 3, 1, 6, 0)
    text_resolution = struct.pack(">HHI4s", ExifTags.Base.XResolution, 2, 4, b"abc")
    exif = b"Exif\0\0MM\0*" + struct.pack(">IH", 8, 2) + orientation + text_resolution + bytes(4)
    file = io.BytesIO()
    Image.fromarray(np.rot90(SCENE)).save(file, "JPEG", exif=exif)
    assert compute_difference(read_photo(file).image, SCENE) < 3


def test_a_heic_photo_that_was_taken_on_its_side(request):
    capture = read_photo(request.path.with_name("corners_turned.heic"))
    assert capture.original_size_px == (96, 128)
    assert compute_difference(capture.image, SCENE) < 4


@pytest.mark.parametrize(
    ("mode", "kind"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG"), ("RGBA", "PNG")]
)
def test_colour_modes_under_a_wrong_extension(tmp_path, mode, kind):
    image = Image.fromarray(SCENE)
    (image.quantize() if mode == "P" else image.convert(mode)).save(tmp_path / "a.WEBP", kind)
    capture = read_photo(tmp_path / "a.WEBP")
    assert compute_difference(capture.image, SCENE) < 4
    assert capture.cutout is None


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("grey", [True, False])
def test_sixteen_bits(suffix, grey):
    scene = SCENE[..., [0, 0, 0]] if grey else SCENE
    uint16_pixels = (scene[..., 0] if grey else scene[..., ::-1]).astype(np.uint16) * 257
    assert (
        compute_difference(
            read_photo(cv2.imencode(suffix, uint16_pixels)[1].tobytes()).image, scene
        )
        < 1
    )


def test_a_large_photo_is_reduced_with_its_focal_length(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 26
    Image.fromarray(SCENE).resize((3000, 4000), Image.NEAREST).save(
        tmp_path / "é 李.JPG", exif=exif
    )
    capture = read_photo(tmp_path / "é 李.JPG")
    assert (capture.image.shape, capture.original_size_px) == ((2000, 1500, 3), (3000, 4000))
    assert capture.focal_px == pytest.approx(26 / 43.267 * 2500, abs=1)


MASK_INPUTS = {
    "white on black": FIGURE,
    "black on white": 255 - FIGURE,
    "0 and 1": FIGURE // 255,
    "booleans": FIGURE > 0,
    "two colours": np.where(FIGURE[..., None], (0, 0, 90), (90, 250, 90)).astype(np.uint8),
    "JPEG": cv2.imencode(".jpg", FIGURE, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes(),
    "transparency": np.dstack([cv2.resize(SCENE, (240, 320)), FIGURE]),
}


@pytest.mark.parametrize("form", MASK_INPUTS)
def test_a_mask_input_gives_a_cutout(form):
    assert np.array_equal(read_photo(MASK_INPUTS[form]).cutout > 127, FIGURE > 0)


def test_a_dark_suit_by_a_white_wall_is_no_silhouette():
    photo = cv2.circle(255 - FIGURE, (120, 25), 12, 170, -1)  # the face
    assert read_photo(photo).cutout is None


def test_strokes_are_only_what_was_painted(tmp_path):
    Image.fromarray(SCENE).save(tmp_path / "a.jpg")
    painted = SCENE.copy()
    painted[100:105, 10:30], painted[70:75, 50:70] = (0, 255, 0), (255, 0, 0)
    Image.fromarray(painted).save(tmp_path / "a.hint.png")
    expected = np.zeros(SCENE.shape[:2])
    expected[100:105, 10:30], expected[70:75, 50:70] = 1, -1
    assert np.array_equal(read_photo(tmp_path / "a.jpg").hints, expected)

    Image.fromarray(painted[:60]).save(tmp_path / "a.hint.png")
    with pytest.raises(CaptureError, match="another shape"):
        read_photo(tmp_path / "a.jpg")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.9])
def test_a_truncated_file_is_rejected(tmp_path, suffix, kept):
    content = cv2.imencode(suffix, SCENE)[1].tobytes()
    (tmp_path / "cut.jpg").write_bytes(content[: int(kept * len(content))])
    with pytest.raises(CaptureError, match=r"cut\.jpg") as error:
        read_photo(tmp_path / "cut.jpg")
    assert error.value.code == "unreadable_photo"


def read_with_resource_limits(path):
    """Read `path` in a subprocess limited to 400 MB more memory and 20 s of processor time."""
    script = """
import resource, sys
from anthropometry.io.photos import CaptureError, cv2, read_photo
cv2.setNumThreads(1)
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 400_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
try:
    print(read_photo(sys.argv[1]).image.shape)
except CaptureError as error:
    print(error)
"""
    return subprocess.check_output([sys.executable, "-c", script, path], text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="the cap needs Linux")
def test_200_megapixels_are_read_and_more_than_the_limit_is_refused(tmp_path):
    Image.new("YCbCr", (16320, 12240), (90, 100, 110)).save(tmp_path / "phone.jpg")
    assert read_with_resource_limits(tmp_path / "phone.jpg") == "(1530, 2040, 3)\n"

    png = bytearray(cv2.imencode(".png", SCENE)[1])
    png[16:24] = struct.pack(">II", 17_000, 17_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "huge.png").write_bytes(png)
    assert "260 megapixels" in read_with_resource_limits(tmp_path / "huge.png")


def test_avif_and_a_heic_file_by_its_bytes(request):
    file = io.BytesIO()
    Image.fromarray(SCENE).save(file, "AVIF", quality=90)
    for content in (file.getvalue(), request.path.with_name("corners_turned.heic").read_bytes()):
        assert compute_difference(read_photo(content).image, SCENE) < 4


def test_an_avif_is_not_held_to_half_of_pillows_limit(monkeypatch):
    Image.fromarray(SCENE).save(file := io.BytesIO(), "AVIF", quality=90)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", SCENE[..., 0].size)
    assert compute_difference(read_photo(file).image, SCENE) < 4


def test_a_pillow_image_is_turned_upright_and_left_as_it_was(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(SCENE)).resize((2816, 2112)).save(tmp_path / "a.jpg", exif=exif)
    with Image.open(tmp_path / "a.jpg") as image:
        capture = read_photo(image)
        assert image.size == (2816, 2112)
    assert compute_difference(cv2.resize(capture.image, (96, 128)), SCENE) < 3


def make_iphone_photo(
    acceleration_g, orientation=6, lens="iPhone 13 back dual wide camera 5.1mm f/1.6"
):
    maker_note = b"Apple iOS\0\0\x01MM" + struct.pack(">HHHIII", 1, 8, 10, 3, 32, 0)
    maker_note += b"".join(
        struct.pack(">ii", round(part * 10_000), 10_000) for part in acceleration_g
    )
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = orientation
    exif_tags = exif.get_ifd(ExifTags.IFD.Exif)
    exif_tags |= {ExifTags.Base.MakerNote: maker_note, ExifTags.Base.LensModel: lens}
    Image.fromarray(SCENE).save(file, "JPEG", exif=exif)
    return file.getvalue()


@pytest.mark.parametrize("pitch_deg", [20, -12])
@pytest.mark.parametrize(
    ("orientation", "down"), [(6, (0, -1)), (8, (0, 1)), (1, (-1, 0)), (3, (1, 0))]
)
def test_an_iphones_pitch_whichever_edge_is_up(orientation, down, pitch_deg):
    pitch = np.radians(pitch_deg)
    acceleration_g = 0.98 * np.array([*np.multiply(down, np.cos(pitch)), np.sin(pitch)])
    capture = read_photo(make_iphone_photo(acceleration_g, orientation))
    assert capture.pitch_deg == pytest.approx(pitch_deg, abs=0.01)


def test_no_pitch_from_a_front_camera_motion_or_a_truncated_maker_note():
    selfie = make_iphone_photo((0, -0.94, 0.34), lens="iPhone 13 front camera 2.71mm f/2.2")
    for photo in (selfie, make_iphone_photo((0, -1.3, 0.4)), make_iphone_photo((0, -1))):
        assert read_photo(photo).pitch_deg is None


@pytest.mark.parametrize("pitch_deg", [-12.3, 0, 20.1, None])
def test_a_saved_capture_keeps_its_pitch(pitch_deg):
    file, capture = io.BytesIO(), replace(read_photo(SCENE), pitch_deg=pitch_deg)
    Image.fromarray(SCENE).save(file, "JPEG", exif=build_capture_exif(capture))
    assert read_photo(file).pitch_deg == pitch_deg
