"""A report's images. They are rendered in the worker, so no photo is sent between processes."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import cv2

from anthropometry.core.result import Result
from anthropometry.export.meshes import build_result_body
from anthropometry.io.atomic import replace_atomically
from anthropometry.io.outputs import OUTPUT_MARKER
from anthropometry.report.anonymisation import anonymise_view
lazy from anthropometry import drawing

IMAGE_DIRECTORY = "report-pictures"
_IMAGE_HEIGHT_PX = 640
_GENERATED_FILENAME = re.compile(r"\.?[0-9a-f]{16}-.+\.jpg")  # includes leftover temporary files
_IMAGE_LINK = re.compile(rf"{IMAGE_DIRECTORY}/([\w-]+\.jpg)")


@dataclass(frozen=True)
class Gallery:
    report_directory: Path
    show_photos: bool = False
    show_bodies: bool = False

    @property
    def image_kinds(self) -> str:
        return "silhouettes" + " photos" * self.show_photos + " bodies" * self.show_bodies

    def render_images(self, result: Result) -> dict[str, bytes]:
        """Return JPEG bytes by label. They are encoded from pixels alone, so they have no EXIF."""
        views = {name: view for name in ("front", "side") if (view := getattr(result, name))}
        images = {
            name: drawing.draw_view(view, False, _IMAGE_HEIGHT_PX) for name, view in views.items()
        }
        for name, view in views.items():
            if self.show_photos and (blurred := anonymise_view(view, result.flags)):
                images[f"{name}-photo"] = drawing.draw_view(blurred, True, _IMAGE_HEIGHT_PX)
        if self.show_bodies and result.person and result.measurements:
            body = build_result_body(result)
            images["body"] = drawing.draw(body)
        return {
            label: cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()
            for label, image in images.items()
        }

    def save_images(self, key: str, images: Mapping[str, bytes]) -> tuple[str, ...]:
        """Write one person's images, and return their filenames."""
        directory = self.report_directory / IMAGE_DIRECTORY
        directory.mkdir(parents=True, exist_ok=True)
        (directory / OUTPUT_MARKER).touch()
        files = {f"{key[:16]}-{label}.jpg": data for label, data in images.items()}
        for name, data in files.items():
            with replace_atomically(directory / name, private=True) as temporary_path:
                temporary_path.write_bytes(data)
        return tuple(files)

    def has_images(self, filenames: Iterable[str]) -> bool:
        return all(
            (self.report_directory / IMAGE_DIRECTORY / filename).is_file() for filename in filenames
        )

    def prune_images(self, filenames: Collection[str]) -> None:
        """Delete the generated images that are neither in `filenames` nor in a backed-up page."""
        backups = self.report_directory.glob("*.backup-*.html")
        used = {*filenames}.union(
            *(_IMAGE_LINK.findall(backup.read_text("utf-8", "replace")) for backup in backups)
        )
        for file in (self.report_directory / IMAGE_DIRECTORY).glob("*.jpg"):
            if _GENERATED_FILENAME.fullmatch(file.name) and file.name not in used:
                file.unlink()
