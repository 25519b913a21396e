"""Detection rates of the capture checks, for capture errors simulated in rendered photos.

The tests run the same cases on a few subjects.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from anthropometry import synth
from anthropometry.core.arrays import Array
from anthropometry.core.capture import Person
from anthropometry.core.result import Result
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.pipeline import Options, measure_pair
from anthropometry.quality import check_views
from anthropometry.synth.scene import held_out_scenes
from benchmarks.tables import print_table

SUBJECT_COUNT = 10
HEIGHT_PX = 960
ROLES = ("front", "side")
POUNDS_PER_KG = 2.2046

ImageTransform = Callable[[Array, synth.Rendering], Array]  # (image, ground truth) -> image


@dataclass(frozen=True)
class CaptureErrorCase:
    """One modification of a valid pair, and the flag `code` that it is expected to raise."""

    code: str
    role: str = "front"  # the view that is modified
    stance: dict = field(default_factory=dict)
    outfit: dict = field(default_factory=dict)
    turn_deg: float = 0
    transform_image: ImageTransform = lambda image, truth: image
    transform_person: Callable[[Person], Person] = lambda person: person

    def build_scene(self, compliant_scene: synth.Scene) -> synth.Scene:
        view_config = getattr(compliant_scene, self.role)
        stance = replace(view_config.stance, **self.stance)
        view_config = replace(
            view_config, stance=stance, turn_deg=view_config.turn_deg + self.turn_deg
        )
        return replace(
            compliant_scene,
            outfit=replace(compliant_scene.outfit, **self.outfit),
            **{self.role: view_config},
        )

    def measure(
        self, compliant_scene: synth.Scene, render: Callable = synth.render_photos
    ) -> Result:
        truths = dict(zip(ROLES, render(self.build_scene(compliant_scene), HEIGHT_PX), strict=True))
        images = {
            role: truth.coverage if truth.image is None else truth.image
            for role, truth in truths.items()
        }
        corrupted = self.transform_image(images[self.role], truths[self.role])
        images[self.role] = np.ascontiguousarray(corrupted)
        return measure_pair(
            *images.values(), self.transform_person(compliant_scene.person), Options()
        )


def make_row_crop(top: str | None, bottom: str | None) -> ImageTransform:
    def crop(image: Array, truth: synth.Rendering) -> Array:
        first, last = (name and round(truth.landmarks_px[name][1]) for name in (top, bottom))
        return image[first:last]

    return crop


def make_person_duplicator(offset_widths: float) -> ImageTransform:
    """Make a transform that copies the person `offset_widths` body widths to the right."""

    def add(image: Array, truth: synth.Rendering) -> Array:
        shift_px = round(offset_widths * cv2.boundingRect(truth.coverage)[2])
        padded = cv2.copyMakeBorder(image, 0, 0, 0, shift_px, cv2.BORDER_REPLICATE)
        padded[:, shift_px:][truth.mask] = image[truth.mask]
        return padded

    return add


def make_downscaler(person_px: int) -> ImageTransform:
    def shrink(image: Array, truth: synth.Rendering) -> Array:
        scale = person_px / cv2.boundingRect(truth.coverage)[3]
        return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

    return shrink


def blur_image(image: Array, truth: synth.Rendering) -> Array:
    return cv2.GaussianBlur(image, (0, 0), cv2.boundingRect(truth.coverage)[3] / 120)


def generate_noise(image: Array, truth: synth.Rendering) -> Array:
    return np.random.default_rng(0).integers(256, size=image.shape, dtype=np.uint8)


def make_child(person: Person) -> Person:
    return Person(height_cm=128)


def make_height_offset(offset_cm: float, keep_weight: bool) -> Callable[[Person], Person]:
    return lambda person: Person(
        person.height_cm + offset_cm, person.weight_kg if keep_weight else None
    )


SELFIE = {"arms_out": (15, 20), "arms_forward": (30, 0), "elbows": (120, 5)}
SEATED = {"knees": 125, "bend": 10}

# These are detectable in an input mask as well as in a photo.
SILHOUETTE_ERROR_CASES = {
    "blank picture": CaptureErrorCase(
        "no_person", transform_image=lambda image, _: np.full_like(image, 200)
    ),
    "upside down": CaptureErrorCase(
        "photo_turned", transform_image=lambda image, _: np.rot90(image, 2)
    ),
    "lying on its side": CaptureErrorCase(
        "photo_turned", transform_image=lambda image, _: np.rot90(image)
    ),
    "two people apart": CaptureErrorCase(
        "several_people", transform_image=make_person_duplicator(1.1)
    ),
    "two people touching": CaptureErrorCase(
        "several_people", transform_image=make_person_duplicator(0.55)
    ),
    "cut at the brow": CaptureErrorCase(
        "head_cut_off", transform_image=make_row_crop("head", None)
    ),
    "cut at the neck": CaptureErrorCase(
        "head_cut_off", transform_image=make_row_crop("neck", None)
    ),
    "cut at the shin": CaptureErrorCase(
        "feet_cut_off", transform_image=make_row_crop(None, "calf_left")
    ),
    "cut at the knee": CaptureErrorCase(
        "feet_cut_off", transform_image=make_row_crop(None, "knee_left")
    ),
    "side cut at the knee": CaptureErrorCase(
        "feet_cut_off", "side", transform_image=make_row_crop(None, "knee_left")
    ),
    "half out of the frame": CaptureErrorCase(
        "side_cut_off",
        "side",
        transform_image=lambda image, truth: image[:, round(truth.landmarks_px["waist"][0]) - 20 :],
    ),
    "seated": CaptureErrorCase("not_upright", "side", stance=SEATED),
    "bent forward": CaptureErrorCase("not_upright", "side", stance={"bend": 25}),
    "front turned 30 degrees": CaptureErrorCase("turned", turn_deg=30),
    "side turned 30 degrees": CaptureErrorCase("turned", "side", turn_deg=30),
    "two fronts": CaptureErrorCase("two_fronts", "side", turn_deg=90),
    "two sides": CaptureErrorCase("two_sides", turn_deg=90),
    "waving": CaptureErrorCase("raised_arm", stance={"arms_out": (100, 25), "elbows": (40, 5)}),
    "mirror selfie": CaptureErrorCase("raised_arm", stance=SELFIE),
    "arms forward": CaptureErrorCase("raised_arm", "side", stance={"arms_forward": (80, 80)}),
    "arms against the body": CaptureErrorCase("arms_against_body", stance={"arms_out": (3, 3)}),
    "legs together": CaptureErrorCase("legs_together", stance={"feet_apart_cm": 7}),
    "skirt": CaptureErrorCase("legs_together", outfit={"bottom": "skirt", "fit": "regular"}),
    "loose clothes": CaptureErrorCase(
        "loose_clothes", outfit={"fit": "loose", "top": "long_sleeves", "bottom": "trousers"}
    ),
    "woolly hat on full hair": CaptureErrorCase(
        "high_hair_or_hat", outfit={"hat": "beanie", "hair": "full"}
    ),
    "heels": CaptureErrorCase("shoes", outfit={"shoes": "heels"}),
    "200 px tall": CaptureErrorCase("too_small", transform_image=make_downscaler(200)),
    "aged 16": CaptureErrorCase(
        "under_18", transform_person=lambda person: replace(person, age=16)
    ),
    "a child's height": CaptureErrorCase("unusual_body", transform_person=make_child),
    "pounds typed as kg": CaptureErrorCase(
        "weight_mismatch",
        transform_person=lambda person: replace(person, weight_kg=person.weight_kg * POUNDS_PER_KG),
    ),
    "30 cm too tall, with weight": CaptureErrorCase(
        "weight_mismatch", transform_person=make_height_offset(30, keep_weight=True)
    ),
    "30 cm too tall, no weight": CaptureErrorCase(
        "height_mismatch", transform_person=make_height_offset(30, keep_weight=False)
    ),
    "30 cm too short, no weight": CaptureErrorCase(
        "height_mismatch", transform_person=make_height_offset(-30, keep_weight=False)
    ),
}
PHOTO_ERROR_CASES = {
    "noise": CaptureErrorCase("no_person", transform_image=generate_noise),
    "empty room": CaptureErrorCase("no_person", transform_image=lambda _, truth: truth.empty_room),
    "very dark": CaptureErrorCase("too_dark", transform_image=lambda image, _: image // 6),
    "blurred": CaptureErrorCase("blurred", transform_image=blur_image),
}
CAPTURE_ERROR_CASES = SILHOUETTE_ERROR_CASES | PHOTO_ERROR_CASES


def run_error_cases(scene: synth.Scene) -> dict[str, tuple[str, set[str]]]:
    render = memoise_renderer(synth.render_photos)
    results = {
        name: error_case.measure(scene, render) for name, error_case in CAPTURE_ERROR_CASES.items()
    }
    return {name: (result.status, collect_flag_codes(result)) for name, result in results.items()}


def collect_flag_codes(result: Result) -> set[str]:
    """Collect the flag codes of `result`, and those of failed checks that it does not report."""
    unreported = (
        check_views(result.front, result.side) if result.measurements and result.front else []
    )
    return {flag.code for flag in (*result.flags, *unreported)}


def memoise_renderer(render: Callable) -> Callable:
    """Memoise `render` for one subject, because most error cases leave the scene unchanged."""
    cache = {}

    def render_once(scene: synth.Scene, height_px: int) -> tuple:
        if (key := (scene.outfit, scene.front, scene.side)) not in cache:
            cache[key] = render(scene, height_px)
        return cache[key]

    return render_once


def main() -> None:
    scenes = [scene for scene in held_out_scenes() if scene.follows_guide][:SUBJECT_COUNT]
    scenes = list(map(synth.in_plain_room, scenes))
    subject_results, rows = map_in_parallel(run_error_cases, scenes), []
    for name, error_case in CAPTURE_ERROR_CASES.items():
        statuses = Counter(results[name][0] for results in subject_results)
        detected_count = sum(error_case.code in results[name][1] for results in subject_results)
        counts = {status: statuses[status] for status in ("ok", "review", "failed")}
        rows.append(
            {"mishap": name, **counts, "code": f"`{error_case.code}`", "named": detected_count}
        )
    print_table(f"Mishaps in the photos of {SUBJECT_COUNT} people of the rendered test set", rows)


if __name__ == "__main__":
    main()
