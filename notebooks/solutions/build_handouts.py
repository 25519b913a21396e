"""Write the students' notebooks from the solutions: `make handouts`, or name some solutions."""

import copy
import os
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbgrader.preprocessors import ClearSolutions

SOLUTION_PATHS = sorted(Path(__file__).parent.glob("*.ipynb"))
CODE_STUB = '# YOUR CODE HERE\nraise NotImplementedError("Replace this line with your code.")'


def remove_solutions(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Return a copy of `notebook` with `CODE_STUB` in place of each solution region."""
    return ClearSolutions(code_stub={"python": CODE_STUB}).preprocess(copy.deepcopy(notebook), {})[
        0
    ]


def write_handout(solution_path: Path) -> None:
    """Run the notebook without its solutions, and save it with its outputs one directory up."""
    notebook = remove_solutions(nbformat.read(solution_path, as_version=4))
    # BodyM's licence is non-commercial, so the saved outputs must not depend on it.
    environment = {
        name: value for name, value in os.environ.items() if name != "ANTHROPOMETRY_DATA"
    }
    with tempfile.TemporaryDirectory() as directory:
        NotebookClient(notebook, record_timing=False).execute(cwd=directory, env=environment)
    for cell in notebook.cells:
        if "nbgrader" in cell.metadata:  # an unsolved exercise's traceback
            cell.update(outputs=[], execution_count=None)
    nbformat.write(notebook, solution_path.parent.parent / solution_path.name)


if __name__ == "__main__":
    for path in [Path(argument).absolute() for argument in sys.argv[1:]] or SOLUTION_PATHS:
        write_handout(path)
