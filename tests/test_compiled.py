import os
import subprocess
import sys


def test_a_function_compiles_without_a_writable_cache_directory(tmp_path):
    source = (
        "from anthropometry.core.compiled import jit_compile\n"
        "@jit_compile\n"
        "def twice(x): return 2*x"
    )
    (tmp_path / "loops.py").write_text(source + "\nprint(twice(2), len(twice.signatures))")
    # A file at the directory's path blocks writes even for root, which permissions would not.
    (blocked := tmp_path / "__pycache__").touch()
    cache_variables = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA", "NUMBA_CACHE_DIR"], blocked
    )
    stdout = subprocess.check_output(
        [sys.executable, tmp_path / "loops.py"], env=os.environ | cache_variables
    )
    assert stdout.split() == [b"4", b"1"]
