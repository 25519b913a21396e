"""The learned segmenter's model file."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.models import get_model_path, load_model, save_model
from anthropometry.segmentation.cascade import CascadeStage
from anthropometry.segmentation.trees import ProbeTrees

SEGMENTER_FILE = "segmenter.npz"
_SEGMENTER_KIND = "segmenter"


@dataclass(frozen=True, eq=False)
class SegmenterModel:
    detector: ProbeTrees
    shapes: Array  # (n, cells, cells) float32: shape prototypes, each a mean of several masks
    stages: list[tuple[CascadeStage, ProbeTrees]]
    edge: ProbeTrees

    def save(self, path: Path) -> None:
        trees_by_name = {"detector": self.detector, "edge": self.edge}
        trees_by_name |= {f"stage{index}": trees for index, (_, trees) in enumerate(self.stages)}
        arrays = {
            f"{name}_{field_name}": array
            for name, trees in trees_by_name.items()
            for field_name, array in asdict(trees).items()
        }
        arrays["shapes"] = (255 * self.shapes).round().astype(np.uint8)
        stages = [
            {"rows": stage.rows, "margin": stage.margin, "settled": stage.logit_threshold}
            for stage, _ in self.stages
        ]
        save_model(path, _SEGMENTER_KIND, arrays, {"stages": stages})

    @classmethod
    def load(cls, path: Path | None = None) -> SegmenterModel:
        file = load_model(path or get_model_path(SEGMENTER_FILE), _SEGMENTER_KIND)

        def load_trees(name: str) -> ProbeTrees:
            return ProbeTrees(
                *(file.arrays[f"{name}_{field.name}"] for field in fields(ProbeTrees))
            )

        stages = [
            (
                CascadeStage(settings["rows"], settings["margin"], settings["settled"]),
                load_trees(f"stage{index}"),
            )
            for index, settings in enumerate(file.settings["stages"])
        ]
        return cls(
            load_trees("detector"),
            file.arrays["shapes"] / np.float32(255),
            stages,
            load_trees("edge"),
        )
