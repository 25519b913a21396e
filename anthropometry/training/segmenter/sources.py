"""The segmenter's training set: street photos, rendered people and collages."""

import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path, PurePosixPath

import cv2
import numpy as np
from numpy.random import Generator

from anthropometry import synth
from anthropometry.core.arrays import Array, Image
from anthropometry.core.errors import InputError
from anthropometry.io.photos import is_photo, read_photo
from anthropometry.training.job import Job
from anthropometry.training.rendered import sample_training_scene
from anthropometry.training.segmenter import collage
from anthropometry.training.segmenter.example import LabelledPhoto
from anthropometry.training.stages import RENDERER_RECIPE

RENDER_HEIGHT_PX = 720
COLLAGE_HEIGHT_PX = 560

type SceneSampler = Callable[[int, int], synth.Scene]  # from a seed and an index


def read_labelled_archive(archive: Path) -> list[tuple[Image, Array]]:
    """Read each photo in the archive's `images/` with a nonempty mask of its stem in `masks/`."""
    try:
        with zipfile.ZipFile(archive) as file:
            paths = [PurePosixPath(name) for name in sorted(file.namelist()) if name[-1] != "/"]
            masks = {path.stem: path for path in paths if path.parent.name == "masks"}
            photos = [path for path in paths if path.parent.name == "images" and path.stem in masks]
            pairs = [
                [read_photo(file.read(str(path))).image for path in (photo, masks[photo.stem])]
                for photo in photos
            ]
    except zipfile.BadZipFile as error:
        raise InputError(f"{archive} is not a zip file.") from error
    return [(photo, mask[..., 0].copy()) for photo, mask in pairs if mask.any()]


def build_labelled_photos(
    job: Job, sample_scene: SceneSampler = sample_training_scene
) -> tuple[list[LabelledPhoto], list[LabelledPhoto]]:
    """Return the real examples, without every tenth street photo, and the synthetic examples."""
    real_examples = list(
        _load_sources(*job.sources).generate_street_examples(np.random.default_rng(job.seed))
    )
    scenes = job.map(
        partial(_render_scene_examples, job.sources, sample_scene, job.seed),
        job.person_indices,
        "Rendering",
        RENDERER_RECIPE,
    )
    _load_sources.cache_clear()
    return real_examples, [example for scene in scenes for example in scene]


def _render_scene_examples(
    paths: tuple[Path, ...], sample_scene: SceneSampler, seed: int, index: int
) -> list[LabelledPhoto]:
    return list(
        _load_sources(*paths).generate_scene_examples(
            sample_scene(seed, index), np.random.default_rng([seed, index])
        )
    )


@cache
def _load_sources(archive: Path, room_directory: Path) -> ExampleGenerator:
    street_photos, panoramas = (
        read_labelled_archive(archive),
        sorted(filter(is_photo, room_directory.iterdir())),
    )
    if len(street_photos) < 2:
        raise InputError(f"{archive} needs photos in images/, and their namesakes in masks/.")
    if not panoramas:
        raise InputError(f"There are no pictures of rooms in {room_directory}.")
    return ExampleGenerator(
        [pair for index, pair in enumerate(street_photos) if index % 10], panoramas
    )


class ExampleGenerator:
    """Generates training examples from labelled street photos and room panoramas."""

    def __init__(
        self, street_photos: Sequence[tuple[Image, Array]], room_paths: Sequence[Path]
    ) -> None:
        self.street_photos, self.room_paths = street_photos, room_paths
        self.panoramas = [read_photo(path).image for path in room_paths]
        self.strips = [
            strip for pair in street_photos for strip in collage.extract_background_strips(*pair)
        ]

    def generate_street_examples(self, rng: Generator) -> Iterator[LabelledPhoto]:
        """Yield each street photo unchanged, and again mirrored and augmented."""
        for photo, mask in self.street_photos:
            yield LabelledPhoto.from_image(photo, mask, is_exact=False)
            photo = collage.darken_skin(rng, photo) if rng.random() < 0.4 else photo
            yield _augment_example(rng, cv2.flip(photo, 1), cv2.flip(mask, 1), is_exact=False)

    def generate_scene_examples(
        self, scene: synth.Scene, rng: Generator
    ) -> Iterator[LabelledPhoto]:
        """Yield a rendered pair, collages from its outlines and room, and some empty rooms."""
        picture_paths = self.room_paths if rng.random() < 0.15 else ()
        for view in synth.render_photos(scene, RENDER_HEIGHT_PX, pictures=picture_paths):
            assert view.image is not None and view.empty_room is not None
            yield _augment_example(rng, view.image, view.coverage, is_exact=True)
            photo, mask = self.street_photos[int(rng.integers(len(self.street_photos)))]
            photo = collage.darken_skin(rng, photo) if rng.random() < 0.45 else photo
            if rng.random() < 0.85:
                real_pair = (
                    collage.apply_keystone(rng, photo, mask)
                    if rng.random() < 0.5
                    else (photo, mask)
                )
                yield self._build_collage(
                    rng, view.empty_room, *real_pair, max_stretch=1.3, floor_gloss=scene.floor_gloss
                )
            if rng.random() < 0.9:
                textured = collage.transfer_texture(view.coverage, photo, mask)
                textured = (
                    textured
                    if rng.random() < 0.35
                    else collage.transfer_shading(view.image, textured)
                )
                yield self._build_collage(
                    rng,
                    view.empty_room,
                    textured,
                    view.coverage,
                    max_stretch=1.15,
                    floor_gloss=scene.floor_gloss,
                )
            if rng.random() < 0.1:
                room = self._sample_background(rng, view.empty_room)
                yield LabelledPhoto.from_image(
                    room, np.zeros(room.shape[:2], np.uint8), is_exact=False
                )

    def _build_collage(
        self,
        rng: Generator,
        rendered_room: Image,
        photo: Image,
        mask: Array,
        max_stretch: float,
        floor_gloss: float,
    ) -> LabelledPhoto:
        room = self._sample_background(rng, rendered_room)
        room = collage.add_wallpaper(rng, room) if rng.random() < 0.1 else room
        room = (
            collage.add_matching_background(rng, room, photo, mask) if rng.random() < 0.45 else room
        )
        return _augment_example(
            rng,
            *collage.paste_person(rng, room, photo, mask, max_stretch, floor_gloss),
            is_exact=False,
        )

    def _sample_background(self, rng: Generator, rendered: Image) -> Image:
        """Sample the rendered room, a crop of a panorama, or concatenated street backgrounds."""
        size_px = (COLLAGE_HEIGHT_PX * rendered.shape[1] // len(rendered), COLLAGE_HEIGHT_PX)
        variate = rng.random()
        if variate < 0.35:
            image = rendered
        elif variate < 0.75:
            image = self.panoramas[rng.integers(len(self.panoramas))]
            image = image[len(image) // 8 : -len(image) // 16]
        else:
            strips = [self.strips[i] for i in rng.integers(len(self.strips), size=6)]
            image = np.hstack([strip[: min(map(len, strips))] for strip in strips])
        room = collage.sample_resized_crop(rng, image, size_px, min_scale=0.75)
        return (
            collage.add_clutter(rng, room, self.panoramas + self.strips[:100])
            if rng.random() < 0.45
            else room
        )


def _augment_example(
    rng: Generator, image: Image, coverage: Array, is_exact: bool
) -> LabelledPhoto:
    return LabelledPhoto.from_image(
        *collage.reframe_photo(rng, collage.jitter_camera_response(rng, image), coverage), is_exact
    )
