"""The argument of a stage's entry point, and its on-disk cache of rendered items."""

import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from anthropometry.io.atomic import replace_atomically
from anthropometry.models import compute_model_digest, get_model_path
from anthropometry.models.files import compute_short_digest
from anthropometry.parallel.mapping import map_unordered
from anthropometry.parallel.progress import track_progress
from anthropometry.training.stages import STAGES, Stage

CHUNK_SIZE = 50  # items per cache file: an interruption loses less than a minute
# Part of the cache key. Increment it when a pickled class is renamed, moved or changes its fields.
PICKLE_CACHE_VERSION = 2


def compute_stage_digests(stages: Sequence[str]) -> dict[str, str]:
    """Map each active model file of `stages` to its digest."""
    return {
        file: compute_model_digest(get_model_path(file))
        for name in stages
        for file in STAGES[name].files
    }


@dataclass(frozen=True)
class Job:
    """One run of a stage. During the run, `get_model_path` resolves the files of its parents."""

    stage: Stage
    sources: tuple[Path, ...]  # one per element of `stage.sources`
    output_directory: Path  # initially empty; receives `stage.files`
    cache_directory: Path  # specific to the stage, and persists between runs
    jobs: int | None = None

    @property
    def seed(self) -> int:
        return self.stage.seed

    @property
    def recipe(self) -> dict[str, Any]:
        return self.stage.recipe

    @property
    def person_indices(self) -> range:
        return range(self.recipe["people"])

    def map[Item, Value](
        self,
        function: Callable[[Item], Value],
        items: Sequence[Item],
        label: str,
        recipe: Mapping[str, Any] | None = None,
        parents: Sequence[str] | None = None,
    ) -> Iterator[Value]:
        """Apply `function` to `items` in parallel, in order, skipping the cached chunks.

        Parameters
        ----------
        function : callable
            It and its return values must be picklable.
        items : sequence
            Their `repr` is the cache key. A longer sequence reuses the chunks of its prefix.
        label : str
            The progress label, which also distinguishes this call from the stage's others.
        recipe : mapping, optional
            Everything that the values depend on, besides the seed, sources and parents. By
            default, the stage's recipe without `people`.
        parents : sequence of str, optional
            The stages whose models `function` reads. By default, all of the stage's parents.
        """
        if recipe is None:
            recipe = {name: value for name, value in self.recipe.items() if name != "people"}
        digests = compute_stage_digests(self.stage.parents if parents is None else parents)
        sources = [str(source.resolve()) for source in self.sources]
        key = compute_short_digest([PICKLE_CACHE_VERSION, self.seed, recipe, digests, sources])
        directory = self.cache_directory / f"{label}-{key}"
        chunks = [items[start : start + CHUNK_SIZE] for start in range(0, len(items), CHUNK_SIZE)]
        files = [
            directory / f"{compute_short_digest(repr(list(chunk)))}.pickle" for chunk in chunks
        ]
        missing = {
            file: chunk for file, chunk in zip(files, chunks, strict=True) if not file.exists()
        }
        self._compute_chunks(function, missing, label)
        return (value for file in files for value in pickle.loads(file.read_bytes()))

    def _compute_chunks[Item](
        self, function: Callable[[Item], Any], chunks: Mapping[Path, Sequence[Item]], label: str
    ) -> None:
        """Compute `chunks`, and write each chunk's file as soon as all its values are available."""
        items = [item for chunk in chunks.values() for item in chunk]
        files = [file for file, chunk in chunks.items() for _ in chunk]
        pending: dict[Path, dict[int, Any]] = {}
        results = map_unordered(function, items, self.jobs)
        for index, value in track_progress(results, len(items), label):
            file = files[index]
            values = pending.setdefault(file, {})
            values[index] = value
            if len(values) == len(chunks[file]):
                with replace_atomically(file) as temporary_path:
                    temporary_path.write_bytes(
                        pickle.dumps([values[item_index] for item_index in sorted(values)])
                    )
                del pending[file]
