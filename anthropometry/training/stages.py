"""The table of the shipped models: what each is fitted from, and how.

A model is stale when its seed, its recipe or a parent's file differs from what it recorded. Code
is not compared, so raise a stage's `revision` when a change to the code alters what it fits.
"""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Stage:
    """One step of `anthropometry train all`."""

    name: str
    summary: str
    entry_point: str  # `module:function` in `training`; takes a `Job` and writes `files`
    files: tuple[str, ...]
    parents: tuple[str, ...] = ()  # the stages whose files it reads
    seed: int = 0
    recipe: dict[str, Any] = field(default_factory=dict)  # JSON values
    sources: tuple[str, ...] = ()  # input datasets, as paths relative to DATA
    required_modules: tuple[str, ...] = ()  # the modules that it imports from the `train` extra


RENDERER_RECIPE = {"renderer": 2}  # increment when `synth` samples or renders differently

_STAGE_TABLE = (
    Stage(
        "population",
        "Fit the body's template and population to ANSUR II and NHANES.",
        "body.population:train_population",
        files=("body_template.npz", "body_population.npz"),
        recipe={"revision": 1, "people": 5000},
        sources=("tables",),
        required_modules=("anny",),
    ),
    Stage(
        "shapes",
        "Fit the part-based shape model and the library to the population.",
        "body.shapes:train_shapes",
        files=(*(f"body_shapes_{of}.npz" for of in ("female", "male", "both")), "body_library.npz"),
        parents=("population",),
        recipe={"revision": 2},
    ),
    Stage(
        "sizes",
        "Fit the en13402-forest sizer on the body model's people.",
        "sizes:train_sizes",
        files=("sizes.npz",),
        parents=("population",),
        recipe={"revision": 3, "people": 3000},
    ),
    Stage(
        "segmenter",
        "Fit the learned segmenter on labelled photos, rendered people and rooms.",
        "segmenter.train:train_segmenter",
        files=("segmenter.npz",),
        parents=("population",),
        recipe={"revision": 2, "people": 1000, **RENDERER_RECIPE},
        sources=("street/train.zip", "rooms"),
        required_modules=("lightgbm",),
    ),
    Stage(
        "network",
        "Train the segmentation network on the same photos, from a pretrained backbone.",
        "network.fit:train_network",
        files=("network.npz",),
        parents=("population",),
        recipe={
            "revision": 2,
            "people": 2200,
            "steps": 7500,
            "tuning_people": 400,
            "tuning_steps": 900,
            **RENDERER_RECIPE,
        },
        sources=("street/train.zip", "rooms"),
        required_modules=("torch", "onnx", "onnxscript", "huggingface_hub", "safetensors"),
    ),
    Stage(
        "camera",
        "Learn the camera's perspective from a body's proportions.",
        "camera:train_camera",
        files=("camera.npz",),
        parents=("population",),
        seed=100,
        recipe={"revision": 2, "people": 6000, **RENDERER_RECIPE},
    ),
    Stage(
        "landmarks",
        "Render the outline templates, and fit the refinement of their landmarks.",
        "landmarks:train_landmarks",
        files=("templates.npz", "landmarks.npz"),
        parents=("population", "camera"),
        seed=101,
        recipe={"revision": 3, "people": 6500, **RENDERER_RECIPE},
    ),
    Stage(
        "checks",
        "Fit the capture checks on rendered people.",
        "checks:train_checks",
        files=("checks.npz",),
        parents=("population", "camera", "landmarks"),
        seed=104,
        recipe={"revision": 4, "people": 4000, **RENDERER_RECIPE},
    ),
    Stage(
        "corrected",
        "Fit the default method on rendered people.",
        "corrected:train_correction",
        files=("corrected.npz",),
        parents=("population", "camera", "landmarks"),
        seed=103,
        recipe={"revision": 8, "people": 34_000, **RENDERER_RECIPE},
    ),
    Stage(
        "plausibility",
        "Fit the check of stretched photos, wrong heights and mixed people on rendered people.",
        "plausibility:train_plausibility",
        files=("plausibility.npz",),
        parents=("population", "camera", "landmarks", "checks", "corrected"),
        seed=105,
        recipe={"revision": 2, "people": 4200, **RENDERER_RECIPE},
    ),
    Stage(
        "deep",
        "Train the network of `--method deep` on rendered people.",
        "deep.train:train_deep",
        files=("deep.npz",),
        parents=("population", "camera", "landmarks"),
        seed=103,  # shared with `corrected`, so that both use one render cache
        recipe={"revision": 5, "people": 34_000, "epochs": 12, **RENDERER_RECIPE},
        required_modules=("torch", "onnx", "onnxscript"),
    ),
    Stage(
        "outline",
        "Fit the check of outlines on the segmenter's mistakes.",
        "outline:train_outline",
        files=("outline.npz",),
        parents=(
            "population",
            "segmenter",
            "network",
            "camera",
            "landmarks",
            "checks",
            "corrected",
        ),
        seed=55,
        recipe={"revision": 4, "people": 1800, **RENDERER_RECIPE},
    ),
    Stage(
        "intervals",
        "Widen the intervals by what the default method's errors show on BodyM's train folder.",
        "intervals:train_intervals",
        files=("margins.npz",),
        parents=("camera", "landmarks", "checks", "corrected"),
        recipe={"revision": 4},
        sources=("bodym/train",),
    ),
    Stage(
        "prior",
        "Widen the intervals without photos by what their errors show on the ASRAN survey.",
        "prior:train_prior",
        files=("prior.npz",),
        parents=("corrected",),
        recipe={"revision": 1},
        sources=("tables",),
    ),
    Stage(
        "changes",
        "Fit the intervals of changes between visits, on rendered people and BodyM's repeats.",
        "changes:train_changes",
        files=("changes.npz",),
        parents=("population", "camera", "landmarks", "checks", "corrected", "intervals"),
        seed=105,
        recipe={"revision": 1, "people": 500, **RENDERER_RECIPE},
        sources=("bodym/train",),
    ),
)

STAGES = {stage.name: stage for stage in _STAGE_TABLE}  # in topological order
